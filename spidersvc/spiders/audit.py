from spidersvc.protocol.arguments import AuditArguments
from spidersvc.spiders import links


class AuditSpider(links.LinksSpider):
    """`links`, with the defaults of a whole audit."""

    name = "audit"
    arguments_model = AuditArguments
