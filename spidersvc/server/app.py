"""scrapyd's application, with a web server that bounds what a request may cost."""

from typing import Any

import scrapyd.app
from twisted.application.internet import TCPServer
from twisted.application.service import IServiceCollection

from spidersvc.server.api.site import Site
from spidersvc.server.config import Config


def application(config: Config) -> Any:
    app = scrapyd.app.application(config)
    (stock,) = [
        each for each in app.getComponent(IServiceCollection) if isinstance(each, TCPServer)
    ]
    stock.disownServiceParent()
    app.site = Site(stock.args[1].resource)
    return app
