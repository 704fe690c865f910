"""Pages that get the word `tea` from a script, each in another way."""

from base64 import b64encode
from hashlib import sha256

from tests.support.site import Reply, redirect

PROSE = "<p>" + "A long page has many plain words in it. " * 30 + "</p>"


def long(markup="", script=""):
    return f"<!doctype html><title>Page</title>{PROSE}{markup}" + (
        script and f"<script>{script}</script>"
    )


def filled(script):
    return long('<div id="out"></div>', script)


def js(code, **options):
    return Reply(code, type="text/javascript", **options)


def text(body, **options):
    return Reply(body, type="text/plain", **options)


def loads(url, options="{}"):
    return f"fetch('{url}', {options}).then(r => r.text()).then(t => out.append(t + ' '));"


REACT = """<!doctype html><div id="root"></div>
<script src="/react.js"></script><script src="/react-dom.js"></script><script>
function App() {
  const [text, setText] = React.useState("Loading");
  React.useEffect(() => { fetch("/data" + location.search).then(r => r.text()).then(setText) }, []);
  return React.createElement("p", null, text);
}
ReactDOM.createRoot(root).render(React.createElement(App));
</script>"""
FAR = '<div style="height: 6000px"></div><div id="out"></div>'
ON_SIGHT = f"new IntersectionObserver(([e]) => {{ if (e.isIntersecting) {loads('/data')} }})"
SHADOW = """customElements.define("x-note", class extends HTMLElement {
  connectedCallback() { this.attachShadow({mode: "%s"}).innerHTML = "<p>tea</p><slot></slot>" }
})"""

STYLE = b"p {color: green}"
STYLE_DIGEST = b64encode(sha256(STYLE).digest()).decode()

KINDS = {
    "/react": REACT,
    "/fetch": filled(loads("/data")),
    "/htmx": long('<div hx-get="/data" hx-trigger="load"></div><script src="/htmx.js"></script>'),
    "/htmx-revealed": long(
        f'{FAR}<div hx-get="/data" hx-trigger="revealed"></div><script src="/htmx.js"></script>'
    ),
    "/vue": long(
        """<div id="app"><p v-for="word in words">{{ word }}</p></div><script type="module">
        const { createApp } = await import("/vue.js");
        createApp({data: () => ({words: ["t" + "ea", "te" + "a"]})}).mount("#app")</script>"""
    ),
    "/alpine": long(
        """<b x-data="{w: 't' + 'ea'}" x-text="w"></b><script defer src="/alpine.js"></script>"""
    ),
    "/jquery": long(
        '<ul id="out"></ul><script src="/jquery.js"></script><script src="/app.js"></script>'
    ),
    "/shadow": long("<x-note>more tea</x-note>", SHADOW % "open"),
    "/timer": filled("setTimeout(() => out.textContent = 'tea', 2000)"),
    "/in-view": long(FAR, f"{ON_SIGHT}.observe(out)"),
    "/on-scroll": long(FAR, "onscroll = () => { if (scrollY > 4000) out.textContent = 'tea' }"),
    "/polls": filled(
        "setInterval(async () => out.textContent = await (await fetch('/data?at=' + Date.now()))"
        ".text() + ' ' + Date.now(), 200)"
    ),
    "/idle": filled("requestIdleCallback(() => out.textContent = 'tea')"),
    "/frames": filled(
        "requestAnimationFrame(() => requestAnimationFrame(() => out.textContent = 'tea'))"
    ),
    "/animated": filled("out.animate({opacity: [0, 1]}, 500).onfinish = () => out.append('tea')"),
    "/faded-in": long(
        '<style>@keyframes in {to {opacity: 0.9}}</style><p id="out" style="animation: in 1s"></p>',
        "out.onanimationend = () => out.append('tea')",
    ),
    "/write": long(script="document.write('<p>t' + 'ea</p>')"),
    "/worker": filled("new Worker('/worker.js').onmessage = e => out.textContent = e.data"),
    "/moved-data": filled(loads("/old-data")),
    "/cookie": Reply(filled(loads("/for-cookie")), headers={"Set-Cookie": "leaf=tea; HttpOnly"}),
    "/graphql": filled(loads("/api", """{method: "POST", body: '{"query": "{ drink }"}'}""")),
    "/noscript": long("<noscript>tea tea</noscript>", "document.write('t' + 'ea')"),
    "/view-transition": filled("document.startViewTransition(() => out.append('tea'))"),
    "/checked-style": filled(
        "const link = Object.assign(document.createElement('link'), {rel: 'stylesheet', "
        f"href: '/style.css', integrity: 'sha256-{STYLE_DIGEST}'}});"
        "link.onload = () => out.append('tea'); document.head.append(link)"
    ),
    "/crypto": filled(
        "crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits'])"
        ".then(key => crypto.subtle.deriveBits({name: 'PBKDF2', hash: 'SHA-256', iterations: 3e5, "
        "salt: new Uint8Array(8)}, key, 256)).then(() => out.append('tea'))"
    ),
    "/service-worker": filled(
        "navigator.serviceWorker.register('/empty.js', {scope: '/service-worker'});"
        "navigator.serviceWorker.ready.then(() => out.append('tea'))"
    ),
    # The handler comes first, as the picture could load before a later script has run.
    "/picture": filled("shown = () => i.decode().then(() => out.append('tea'))")
    + '<img id="i" src="/dot.svg" onload="shown()">',
    "/goes": '<script>document.cookie = "a=tea"; location.href = "/home"</script>',
}
PARTS = {
    "*": text("green tea"),
    "/style.css": Reply(STYLE, type="text/css"),
    "/empty.js": js(""),
    "/dot.svg": Reply('<svg xmlns="http://www.w3.org/2000/svg"/>', type="image/svg+xml"),
    "/app.js": js("$(() => $.get('/data', text => $('#out').html(`<li>${text}`)))"),
    "/worker.js": js("fetch('/data').then(r => r.text()).then(postMessage)"),
    "/old-data": redirect("/data"),
    "/for-cookie": lambda visit: text(visit.headers.get("cookie", "")),
    "/api": lambda visit: text("tea" if b"drink" in visit.body else ""),
    "/home": lambda visit: "<p>tea, tea and " + visit.headers.get("cookie", "").count("a=") * "tea",
}
