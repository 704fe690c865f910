"""Chromium's own answers about a page. Nothing here knows which elements show text.

The page is handed to the browser directly and every other request is refused, so nothing is
fetched. Counts come from the browser's find-in-page, which ignores case and accents.
"""

_ALL_ELEMENTS = """
const elements = (root) => [...root.querySelectorAll("*")].flatMap(
    (element) => [element, ...(element.shadowRoot ? elements(element.shadowRoot) : [])]);
"""
_LINKS = """
const links = [];
for (const element of elements(document)) {
    if (element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement) {
        if (element.hasAttribute("href") && /^https?:$/.test(element.protocol))
            links.push(element.href);
    } else if (element instanceof SVGAElement && element.href.baseVal) {
        links.push(URL.parse(element.href.baseVal, document.baseURI)?.href ?? "");
    } else if (element instanceof HTMLLinkElement) {
        const isPage = /^$|html|pdf/.test(element.type) && !element.relList.contains("stylesheet");
        if (isPage && /(^| )(alternate|amphtml|next|prev)( |$)/i.test(element.rel))
            links.push(element.href);
    } else if (element instanceof HTMLIFrameElement || element instanceof HTMLFrameElement) {
        if (element.getAttribute("src")?.trim() && !element.hasAttribute("srcdoc"))
            links.push(URL.parse(element.src)?.href ?? "");
    }
}
const page = (url) => /^[^#]*#[/!]./.test(url) ? url : url.split("#")[0];  // A route is a page.
return [document.title, links.filter((url) => /^https?:/.test(url)).map(page)];
"""
# The site's styling off, everything unfolded, no attribute as text but a button's label, and all
# white space alike.
_UNFOLD = """
for (const element of elements(document)) {
    const name = element.localName;
    const isButton = name == "input" && /^(submit|button|reset)$/.test(element.type);
    const label = isButton && element.value;
    if (name == "style" || name == "link") element.remove();
    for (const attribute of ["style", "hidden", "popover", "inert", "display", "visibility",
                             "value", "placeholder", "label", "alt", "name"])
        if (attribute != "name" || name == "details") element.removeAttribute(attribute);
    if (name == "details" || name == "dialog") element.setAttribute("open", "");
    if (name == "select") element.size = element.length + 2;
    if (name == "input" && element.type != "hidden") element.type = isButton ? "button" : "text";
    if (isButton) element.value = label;
    if (name == "br") element.replaceWith(" ");
    for (const node of element.childNodes)
        if (node.nodeType == Node.TEXT_NODE || node.nodeType == Node.CDATA_SECTION_NODE)
            node.data = node.data.replace(/[^\\S\\ufeff]+/g, " ");
}
const sheet = new CSSStyleSheet();
sheet.replaceSync("* { white-space: normal !important; user-select: text !important }");
document.adoptedStyleSheets = [sheet];
return document.documentElement.innerText;
"""
_COUNT = """
return keywords.map((keyword) => {
    getSelection().removeAllRanges();
    let count = 0;
    while (count < 10000 && window.find(keyword, false, false, false)) count++;
    return count;
});
"""


class FindInPage:
    def __init__(self, browser):
        self._context = browser.new_context(java_script_enabled=False)
        self._tab = self._context.new_page()
        self._context.route("**/*", self._answer)
        self._waiting = None

    def close(self):
        self._context.close()

    def _answer(self, route):
        if self._waiting and route.request.is_navigation_request():
            reply, self._waiting = self._waiting, None
            route.fulfill(**reply)
        else:
            route.abort("aborted")

    def _run(self, script, keywords=None):
        return self._tab.evaluate(f"(keywords) => {{ {_ALL_ELEMENTS} {script} }}", keywords)

    def open(self, body, content_type, url):
        """Load a page, and set `title`, `links` and `text`."""
        policy = "default-src 'none'"
        headers = {"Content-Type": content_type, "Content-Security-Policy": policy}
        self._waiting = {"body": body, "headers": headers}
        self._tab.goto(url)
        self.title, links = self._run(_LINKS)
        self.links = list(dict.fromkeys(links))
        self.text = self._run(_UNFOLD)

    def counts(self, keywords):
        found = zip(keywords, self._run(_COUNT, list(keywords)), strict=True)
        return {keyword: count for keyword, count in found if count}
