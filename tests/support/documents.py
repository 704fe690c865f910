"""Office files that are written by hand, and the text that is read from a document."""

import io
import zipfile

from spidersvc.protocol.passages import unpack
from tests.support.reading import read

UNLABELLED = "application/octet-stream"


def blocks(data, **rules):
    page = read(data, ".+", match="regex", type=UNLABELLED, **rules)
    return sorted(
        (p.where, p.text)
        for p in unpack(page.passages)
        if not p.possible
        for _ in range(p.occurrences)
    )


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def relations(**targets):
    types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = [
        f'<Relationship Id="{k}" Type="{types}/{k}" Target="{v}"/>' for k, v in targets.items()
    ]
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(listed)}</Relationships>'


def docx(body, **others):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{namespace}" xmlns:v="v"><w:body>{body}</w:body></w:document>'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": relations(officeDocument="word/document.xml"),
            "word/document.xml": document,
            **others,
        }
    )


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'
