"""Choosing the frontier for a job."""

from spidersvc.frontier.base import Frontier
from spidersvc.frontier.crawl import CrawlFrontier
from spidersvc.frontier.files import Files
from spidersvc.journal.database import Journal
from spidersvc.protocol.arguments import Arguments, LinksArguments


def frontier_for(journal: Journal, arguments: Arguments) -> Frontier:
    """It does not read `arguments.urls`: give those to `seed`."""
    if isinstance(arguments, LinksArguments):
        return CrawlFrontier(journal, arguments)
    return Frontier(journal, Files(journal, arguments))
