import os
from pathlib import Path

import pytest

from spidersvc.browser.program import find_browser
from tests.support.site import Reply

LIBRARIES = {
    "/react.js": "react/umd/react.production.min.js",
    "/react-dom.js": "react-dom/umd/react-dom.production.min.js",
    "/docsify.js": "docsify/lib/docsify.min.js",
    "/htmx.js": "htmx.org/dist/htmx.min.js",
    "/vue.js": "vue/dist/vue.esm-browser.prod.js",
    "/alpine.js": "alpinejs/dist/cdn.min.js",
    "/jquery.js": "jquery/dist/jquery.min.js",
    "/headless.js": "@headlessui/react/dist/headlessui.prod.cjs",
    "/bootstrap.js": "bootstrap/dist/js/bootstrap.bundle.min.js",
    "/datatables.js": "datatables.net/js/dataTables.min.js",
}


@pytest.fixture(scope="session")
def has_browser():
    if not find_browser():
        pytest.skip("no Chromium, Chrome or Edge was found")


@pytest.fixture(scope="session")
def libraries():
    """The pages of a Site that serve real libraries."""
    if not (folder := os.environ.get("SPIDERSVC_LIBRARIES")):
        pytest.skip("SPIDERSVC_LIBRARIES does not name a node_modules folder")
    scripts = {path: (Path(folder) / file).read_bytes() for path, file in LIBRARIES.items()}
    # A CommonJS module expects a scope of its own.
    scripts["/headless.js"] = b"(() => {%s\n})()" % scripts["/headless.js"]
    return {path: Reply(code, type="text/javascript") for path, code in scripts.items()}
