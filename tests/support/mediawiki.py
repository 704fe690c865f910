"""A real MediaWiki with 21 pages, two of which have the name Northfield. Its history has more."""

from tests.support.real_site import RealSite


class MediaWiki(RealSite):
    def __init__(self, folder):
        super().__init__("mediawiki", folder)

    def log_in(self):
        """The path of an admin's cookies.txt."""
        self.run("login")
        return self.folder / "cookies.txt"

    def edits(self):
        """The numbers of revisions and of log entries."""
        return self.run("edits").split()

    def set_private(self, private):
        flag = self.folder / "private"
        flag.touch() if private else flag.unlink(missing_ok=True)

    def requests(self):
        return (self.folder / "access.log").read_text().count("]: GET ")
