"""A web page saved as one MIME file. Word opens these, and some wikis export them as .doc."""

import email
import email.policy

from spidersvc.content.body import Body
from spidersvc.content.errors import Unreadable


def page_in(body: Body) -> Body:
    """With its frames, headers and footers, which are HTML parts too, after it."""
    message = email.message_from_bytes(body.data, policy=email.policy.default)
    parts = [part for part in message.walk() if part.get_content_type() == "text/html"]
    if not parts or message.defects:
        raise Unreadable("The document is damaged.")
    data = b"".join(bytes(part.get_payload(decode=True)) for part in parts)
    return Body(data, parts[0]["Content-Type"], body.url)
