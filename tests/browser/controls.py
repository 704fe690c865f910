"""Pages that show the word `tea` only after a press, each in another way, and their data."""

import json
from urllib.parse import parse_qs, urlsplit

from tests.browser.pages import long, text
from tests.support.site import Reply

OUT = '<div id="out"></div>'
GET = "const get = (url, options) => fetch(url, options).then(r => r.text());"


def page(markup, script="", libraries=""):
    tags = "".join(f'<script src="/{name}.js"></script>' for name in libraries.split())
    return long(f"<main>{markup}</main>{tags}", GET + script)


def react(app):
    """With Headless UI, which comes as a CommonJS module."""
    modules = "<script>module = {}; require = n => n == 'react' ? React : ReactDOM</script>"
    start = "const h = React.createElement, {useState} = React, ui = module.exports;"
    end = "ReactDOM.createRoot(root).render(h(App))"
    libraries = f'<script src="/react.js"></script><script src="/react-dom.js"></script>{modules}'
    return page(f'<div id="root"></div>{libraries}', start + app + end, "headless")


def vue(template, data):
    return page(
        f"""<div id="app"></div><script type="module">import {{ createApp }} from "/vue.js";
        createApp({{template: `{template}`, data: () => ({data})}}).mount("#app")</script>"""
    )


def asked(visit, name):
    values = parse_qs(f"{urlsplit(visit.path).query}&{visit.body.decode()}")
    return int(values[name][0])


def batch(visit):
    number = asked(visit, "page")
    lines = {1: "First lot.", 2: "First lot.", 3: f"The third lot of {visit.path[1:4]} is tea."}
    return f"<p>{lines[number]}</p>" if number in lines else Reply(status=400)


def htmx_batch(visit):
    more = f'<button hx-get="/htmx-more?page={asked(visit, "page") + 1}" hx-swap="outerHTML">'
    return batch(visit) + (f"{more}Load more</button>" if asked(visit, "page") < 3 else "")


ROWS = [[f"Shop {n:02}", "Sells tea" if n == 25 else "Sells milk"] for n in range(45)]
TABLE = '<table id="t"><thead><tr><th>Name<th>Goods</thead></table>'


def rows(visit):
    start, length = asked(visit, "start"), asked(visit, "length")
    totals = {"recordsTotal": len(ROWS), "recordsFiltered": len(ROWS)}
    return text(
        json.dumps({"data": ROWS[start : start + length], **totals}).replace("Sells", "Has")
    )


MORE = """let n = 1; b.onclick = () => fetch(%s).then(async r =>
    r.ok && out.insertAdjacentHTML('beforeend', await r.text()))"""
BY_POST = "'/wp-admin/admin-ajax.php', {method: 'POST', body: 'action=more_posts&page=' + n++}"


def shows(name):
    """Code that fetches a sentence of its own."""
    return f"get('/says?{name}').then(t => out.innerHTML = t)"


def says(visit):
    return f"<p>The {visit.path.partition('?')[2]} one has tea.</p>"


def slides(start):
    """Only the twelfth slide has a text, which it fetches."""
    turn = f"out.className = n = ++n % 14; out.innerText = ''; n == 12 && {shows(start[3:7])}"
    return page(OUT, f"let n = 0; function turn() {{ {turn} }} {start}")


# Each page, and the `where` of its one match.
def gallery(back, on, word):
    """It starts in the middle, and only its first slide has the word."""
    return page(
        f"<p id=at>5</p>{OUT}",
        f"""let n = 5; onkeydown = e => {{
          const next = n + (e.key == '{on}') - (e.key == '{back}');
          if (next == n || next < 0 || next > 9) return;
          at.textContent = n = next; if (!n) {shows(word)} }}""",
    )


OPENED = {
    "/react-tabs": (
        react("""const App = () => h(ui.Tab.Group, null,
            h(ui.Tab.List, null, h(ui.Tab, null, 'Hours'), h(ui.Tab, null, 'Fees')),
            h(ui.Tab.Panels, null, h(ui.Tab.Panel, null, 'Nine to five.'), h(ui.Tab.Panel, null,
              h(ui.Disclosure, null, h(ui.Disclosure.Button, null, 'Extras'),
                h(ui.Disclosure.Panel, null, 'We charge for tea.')))));"""),
        "tab “Fees”, button “Extras”",
    ),
    "/react-menu": (
        react("""function App() {
            const [shown, show] = useState('');
            const item = (name, said) =>
                h(ui.Menu.Item, {as: 'div', onClick: () => show(said)}, name);
            return [h(ui.Menu, null, h(ui.Menu.Button, null, 'Topics'), h(ui.Menu.Items, null,
                item('Milk', 'It is white.'), item('Juice', 'It is cold.'),
                item('Leaf', 'It is tea.'))),
              h(ui.Dialog, {open: !!shown, onClose: () => show('')},
                h(ui.Dialog.Panel, null, h('p', null, shown),
                  h('button', {onClick: () => show('')}, 'Close')))] }"""),
        "button “Topics”, button “Leaf”",
    ),
    "/react-divs": (
        react("""function App() {
            const [at, go] = useState(0), [open, show] = useState(false);
            return [['One', 'Two'].map((name, n) => h('div', {onClick: () => go(n)}, name)),
              at ? h('p', null, 'Nothing here.') : h('section', null, 'Drinks',
                h('span', {onClick: () => show(true)}, 'Which?'),
                open && h('p', null, 'Only tea.'))]
            }"""),
        "button “Which?”",
    ),
    "/vue-rows": (
        vue(
            """<p v-for="n in 2" :key="n">Item {{ 2 * at + n }}
            <b @click="open = 2 * at + n">Info</b>
            <i v-if="open == 6 && n == 2">Has tea.</i></p>
            <button :disabled="at == 3" @click="at++; open = 0">Next</button>""",
            "{at: 0, open: 0}",
        ),
        "button “Next”, button “Info”",
    ),
    "/bootstrap": (
        page(
            f"""<a href="#m" data-bs-toggle="modal">Quick view</a>
            <div class="modal fade" id="m"><div class="modal-dialog">{OUT}</div></div>""",
            "m.addEventListener('shown.bs.modal', "
            "async () => out.innerHTML = await get('/quick/7'))",
            "bootstrap",
        ),
        "button “Quick view”",
    ),
    "/htmx": (
        page(
            '<button hx-get="/htmx-more?page=1" hx-swap="outerHTML">Load more</button>', "", "htmx"
        ),
        "button “Load more”",
    ),
    "/table": (
        page(TABLE, f"new DataTable('#t', {{data: {ROWS}}})", "jquery datatables"),
        "button “Next”",
    ),
    "/server-table": (
        page(TABLE, "new DataTable('#t', {serverSide: true, ajax: '/rows'})", "jquery datatables"),
        "button “Next”",
    ),
    "/any-language": (
        page(f'{OUT}<button id="b">Lisää</button>', MORE % "'/batch?page=' + n++"),
        "button “Lisää”",
    ),
    "/wordpress": (
        page(f'{OUT}<button id="b">Load more</button>', MORE % BY_POST),
        "button “Load more”",
    ),
    "/delegated": (
        page(
            f'<h3 class="q">Why?</h3>{OUT}',
            "$(document).on('click', '.q', () => setTimeout(() => $(out).load('/quick/8'), 2500))",
            "jquery",
        ),
        "button “Why?”",
    ),
    "/styled": (
        page(
            f'<link rel="stylesheet" href="/panel.css"><p class="card">Story</p>{OUT}',
            "onclick = e => e.target.className && (out.textContent = 'Styled t' + 'ea.')",
        ),
        "button “Story”",
    ),
    "/double": (
        page(f'<p id="b">Row</p>{OUT}', "b.ondblclick = () => out.textContent = 'Twice t' + 'ea.'"),
        "double click on “Row”",
    ),
    "/splash": (
        page(OUT, "out.addEventListener('animationend', () => out.textContent = 'Then t' + 'ea.')"),
        "an animation",
    ),
    "/late": (
        page(
            OUT,
            """setTimeout(() => out.textContent += 'Late t' + 'ea.', 30000);
            clearTimeout(setTimeout(() => out.textContent += atob('IHRlYQ=='), 20000))""",
        ),
        "a long wait",
    ),
    "/panel": (
        page(
            '<link rel="stylesheet" href="/panel.css"><div id="out">'
            + "<p>Row</p>" * 50
            + "</div>",
            """let n = 1; out.addEventListener('scroll', async () => {
                if (out.scrollTop && out.scrollTop + out.clientHeight > out.scrollHeight - 5
                    && n < 4)
                  out.innerHTML += await get('/rest?page=' + n++) })""",
        ),
        "scrolling panel",
    ),
    "/choice": (
        page(
            f"<select id=s><option>None<option>Milk<option>Leaf</select>{OUT}",
            "s.onchange = () => out.textContent = s.value == 'Leaf' ? 'Green tea.' : 'Milk.'",
        ),
        "menu “Leaf”",
    ),
    "/numbers": (
        page(
            f'{OUT}<p id="pager"></p>',
            """function go(n) {
              out.textContent = n == 7 ? 'Seventh tea.' : 'Lot ' + n;
              pager.innerHTML = [-2, -1, 0, 1, 2].map(step => n + step).filter(m => m > 0 && m < 11)
                .map(m => `<button onclick="go(${m})">${2000 + m}</button>`).join('') }
            go(1)""",
        ),
        "button “2007”",
    ),
    "/hover": (
        page(
            '<div id="b"><a href="/">Shop</a></div>',
            "b.onmouseenter = () => b.innerHTML += '<img alt=\"Loose tea\">'",
        ),
        "mouse over “Shop”, alt",
    ),
    "/hover-menu": (
        f'<nav><div id="b"><a href="/">Range</a></div>{OUT}</nav>'
        + page("", f"b.onmouseenter = () => {shows('hovered')}"),
        "mouse over “Range”",
    ),
    "/focus": (
        page(f'<input id="b" title="Town">{OUT}', f"b.onfocus = () => {shows('focused')}"),
        "focus on “Town”",
    ),
    "/arrows": (
        page(
            '<div role="tablist" id="b"><b role="tab" tabindex="0">One</b>'
            + '<b role="tab" tabindex="-1">Other</b>' * 4
            + f"</div>{OUT}",
            f"""b.onkeydown = e => {{ if (e.key != 'ArrowRight') return;
              const next = document.activeElement.nextSibling ?? b.firstChild;
              next.focus(); if (next == b.lastChild) {shows("fifth")} }}""",
        ),
        "arrow keys in tabs",
    ),
    "/gallery-back": (gallery("ArrowLeft", "ArrowRight", "earlier"), "arrow keys"),
    "/gallery-up": (gallery("ArrowUp", "ArrowDown", "upper"), "arrow keys"),
    "/phone": (
        page(
            OUT, f"matchMedia('(max-width: 600px)').onchange = e => e.matches && {shows('small')}"
        ),
        "a phone's screen",
    ),
    "/resized": (
        page(OUT, f"(onresize = () => innerWidth < 600 && {shows('narrow')})()"),
        "a phone's screen",
    ),
    "/for-phones": (
        page(
            f"<style>@media (width > 600px) {{#b {{display: none}}}}</style><u id=b>Tap</u>{OUT}",
            f"b.onclick = () => {shows('tapped')}",
        ),
        "a phone's screen, button “Tap”",
    ),
    "/interval": (slides("setInterval(turn, 8000)"), "a long wait"),
    "/timeouts": (slides("(function on() { turn(); setTimeout(on, 4000) })()"), "a long wait"),
    "/shadow": (
        page(
            OUT,
            """const root = out.attachShadow({mode: 'closed'}); root.innerHTML = '<button>Open';
            root.firstChild.onclick = () => root.innerHTML += '<p>Hidden tea.'""",
        ),
        "button “Open”",
    ),
    "/read-on": (
        page(
            '<p id="out">Our <b>tea</b> is fine. It…</p><a href="#" id="b">Read more</a>',
            "b.onclick = () => out.innerHTML = 'Our <b>tea</b> is fine. It is cheap.'",
        ),
        "text",
    ),
    "/log-in-dialog": (
        """<h1>Hall</h1><p>For hire.</p><button onclick="out.innerHTML =
        '<form><p>For tea lovers.</p><input name=user><input type=password></form>'"
        >Members</button>"""
        + OUT,
        "button “Members”",
    ),
}
LINKED = {
    "/by-menu": '<select onchange="location = this.value"><option value="">Choose'
    '<option value="/east">East</select>',
    "/by-button": "<button onclick=\"location = '/history/'\">Our past</button>",
    "/by-form": '<form action="/branch"><select name="at"><option value="n">North</select>'
    "<button>Go</button></form>",
    "/by-router": page(
        OUT,
        """const draw = () => out.innerHTML = location.pathname == '/routed'
            ? 'Routed ' + atob('dGVh') :
            `<button onclick="out.innerHTML += '<a href=/built>On</a>'">Links</button>
            <button onclick="history.pushState(0, '', '/routed'); draw()">Other page</button>`;
        onpopstate = draw; draw()""",
    ),
}
TARGETS = ["/east", "/history/", "/branch?at=n", "/routed", "/built"]
DATA = {
    **{path: long(f"<p>This is {path[1:5]}, with tea.</p>") for path in TARGETS},
    "/quick/7": "<p>A pot of tea.</p>",
    "/quick/8": "<p>A cup of tea.</p>",
    "/panel.css": Reply(
        "#out {height: 200px; overflow: auto} @media screen {/* } */ .card {cursor: pointer}}",
        type="text/css",
    ),
}
BY_PATH = {
    "/batch": batch,
    "/rest": batch,
    "/wp-admin/admin-ajax.php": batch,
    "/htmx-more": htmx_batch,
    "/rows": rows,
    "/says": says,
}


def by_path(visit):
    answer = BY_PATH.get(visit.path.partition("?")[0])
    return answer(visit) if answer else Reply(status=404)
