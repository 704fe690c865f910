import random
import re
from itertools import pairwise

import pytest

from tests.support.find_in_page import FindInPage
from tests.support.reading import URL, read

HTML = "text/html; charset=utf-8"
PHRASES = ("tea", "pot", "teapot", "tea pot", "green tea", "greentea")
ELEMENTS = """a abbr address article aside audio b bdi big blockquote button canvas center cite code
    datalist dd del details dfn dialog dir div dl dt em fieldset figcaption figure font footer form
    h1 h6 header hgroup i iframe ins kbd label legend li listing main map mark marquee menu meter
    nav nobr noembed noframes noscript object ol option output p picture pre progress q rp rt ruby s
    script search section slot small span strong style sub summary sup template textarea time title
    tt u ul video xmp my-element"""
VOIDS = "br wbr hr img input link"

OWN_PAGES = {
    **{f"<{tag}>": f"green<{tag}>tea</{tag}>pot" for tag in ELEMENTS.split()},
    **{f"<{tag}/>": f"<p>tea<{tag}>pot, green <{tag}>tea" for tag in VOIDS.split()},
    "button label": "green<input type=submit value='green tea'>pot",
    "hidden input": "tea<input type=HIDDEN>pot",
    "table": "green<table>tea<caption>tea<tr><th>pot<td>green<td> tea<tr><td>pot</table>tea",
    "select": "<select><optgroup><option>green<option>tea</select>pot",
    "misnested": "<b>gre<p>en</b> t<i>e</p>a</i>pot </div>tea</span>pot</body></html>tea",
    "folded": "<details><summary>tea</summary>pot</details><p hidden>tea<p popover>tea",
    "svg": "<svg><title>tea</title><desc>tea</desc><g>tea<text>tea<tspan>pot</tspan></text>"
    "<a xlink:href=x><text>pot</text></a><a href=y /></g><style>tea{}</style>"
    "<foreignObject width=99 height=99>green <b>tea</b></foreignObject></svg>",
    "svg title first": "<svg><title>Icon</title></svg><title> Real \n title&nbsp;</title>",
    "math": "<math><semantics><mtext>tea</mtext><annotation>tea</annotation></semantics></math>",
    "shadow": "<div><template shadowrootmode=open>green<p><slot>pot</slot></p><slot name=n>pot"
    "</slot> <a href=in>pot</a></template>tea<i slot=none>tea <a href=out>tea</a></i></div>",
    "nested shadow": "<x-a><template shadowrootmode=open><x-b><template shadowrootmode=open>"
    "<p><slot></slot></template><slot></slot></x-b></template>green tea</x-a>",
    "no shadow": "<ul><template shadowrootmode=open>tea</template></ul>"
    "<p><template shadowrootmode=x><a href=t>tea</a></template>",
    "invisible": "tea&shy;pot tea&#x200b;pot tea&#x200d;pot green&nbsp;tea green&#x2003;tea",
    "base": f"<!--{'x' * 5000}--><base target=x><base href=/v2/><base href=/v3/><a href=a>a</a>"
    "<a href>b</a><a href='#c'>c</a><a href='?d'>d</a>",
    "hrefs": "<a href='\n /a\n '></a><a href='http://[your-site]/'></a><a href='/i.php?/t/7'></a>"
    "<a href='?a=1&a=2'></a><a href='?a=2&a=1'></a><a href='..\\b c?d e#f'></a><a name=x></a>"
    "<a href='//BÜCHER.test:80/é?é'></a><a href='mailto:a@b'></a><a href='x #y'></a>"
    "<a href='?x&copy=1&amp;y'></a><map><area href=area></map><a href='http:rel'></a>",
    "iframes": "<iframe src=f>tea</iframe><iframe src=''></iframe><iframe src=g srcdoc=x></iframe>",
    "frameset": "<title>F</title><frameset><frame src=a><frame src=b><noframes>tea</noframes>",
    "deep": "<div><span>" * 3000
    + "green <b>tea</b><p>pot <a href=deep>tea</a><script>tea</script>",
}
XHTML = (
    '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="x"/></head><body>'
    '<p>green <![CDATA[tea <pot>]]><textarea/><a href="a?b&amp;c"/>tea<br/>pot</p></body></html>'
)
OTHER_TYPES = [
    (XHTML.encode(), "application/xhtml+xml"),
    (XHTML.encode(), "application/xml"),
    (b"<b>green\n  tea</b> &amp; pot", "text/plain"),
    (b"<html><title>Sniffed</title>tea<script>tea</script>", ""),
    (
        "<title>Café</title>tea<a href='é?é=€&#x3b1;#é'>".encode("cp1252"),
        "text/html;charset=latin1",
    ),
    ("<meta charset=sjis><title>お茶</title><a href='茶?茶=ソア'>".encode("cp932"), "text/html"),
    ("<meta charset=koi8-r><title>Чай</title><a href='?чай'>".encode("koi8-r"), "text/html"),
    ("<title>Thé</title>green tea<a href='?é'>".encode("utf-16"), "text/html;charset=latin1"),
]


@pytest.fixture(scope="module")
def chromium(browser):
    tab = FindInPage(browser)
    yield tab
    tab.close()


def ours(body, content_type, keywords):
    page = read(body, *keywords, type=content_type, ignore_accents=True)
    return page.title or "", page.counts, [url for url, _ in page.links]


def test_pages_of_every_kind(chromium):
    pages = {name: (f"<!doctype html>{body}".encode(), HTML) for name, body in OWN_PAGES.items()}
    pages |= {f"{number} {page[1]}": page for number, page in enumerate(OTHER_TYPES)}
    expected, found = {}, {}
    for name, (body, content_type) in pages.items():
        chromium.open(body, content_type, URL)
        expected[name] = chromium.title, chromium.counts(PHRASES), chromium.links
        found[name] = ours(body, content_type, PHRASES)
    assert found == expected


def keywords_from(text, chance, each=12):
    """Words of the page; neighbours as phrases and run together, across blocks too."""
    words = re.findall(r"[a-z]{3,}|[\u4e00-\u9fff]{2}", text.lower())
    lines = [line.lower().split() for line in text.split("\n") if line.strip()]
    across = [(one[-1], other[0]) for one, other in pairwise(lines)]
    across = [pair for pair in across if re.fullmatch("[a-z]+", "".join(pair))]
    pools = [
        words,
        [" ".join(pair) for pair in pairwise(words)],
        [" ".join(pair) for pair in across],
        ["".join(pair) for pair in across],
    ]
    picked = [
        k for pool in pools for k in chance.sample(sorted(set(pool)), min(each, len(set(pool))))
    ]
    return list(dict.fromkeys(["function", "script", "search", "that", *picked]))


@pytest.mark.parametrize("share", range(3))
def test_real_pages(chromium, outside_data, share):
    paths = sorted((outside_data / "pages").glob("*.html"))[share::3]
    expected, found = {}, {}
    links = different = 0
    for path in paths:
        chromium.open(path.read_bytes(), HTML, URL)
        keywords = keywords_from(chromium.text, random.Random(path.name))
        title, counts, urls = ours(path.read_bytes(), HTML, keywords)
        expected[path.name] = chromium.title, chromium.counts(keywords)
        found[path.name] = title, counts
        links += len(chromium.links)
        different += len(set(urls) ^ set(chromium.links))
    assert found == expected
    assert links > 1000
    assert different <= links / 1000
