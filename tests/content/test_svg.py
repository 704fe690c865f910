import pytest

from spidersvc.content.errors import NotText
from tests.support.reading import count, read
from tests.support.site import Reply, links

TYPE = "image/svg+xml"


def svg(inside):
    return f'<svg xmlns="http://www.w3.org/2000/svg">{inside}</svg>'


@pytest.mark.parametrize(
    "inside",
    [
        "<g>green tea<text>green <a>t</a>ea</text></g><style>/* green tea */</style>",
        '<text y="1"><tspan>green</tspan><tspan y="9">t</tspan><tspan y="9">ea</tspan></text>',
        '<text><tspan x="0">green</tspan><tspan x="0" dy="1em">tea</tspan></text>',
        "<text>green</text><text>tea</text><text>green tea<title>green tea</title></text>",
        "<switch><foreignObject>green<br/>tea</foreignObject><text>green tea</text></switch>",
        '<switch><foreignObject requiredExtensions="editor"/><text>green tea</text></switch>',
        '<switch><text systemLanguage="de">Tee</text><text>green tea</text></switch>',
    ],
)
def test_what_is_shown_counts_once(inside):
    assert count(svg(inside), "green tea", type=TYPE) == 1


def test_titles_and_descriptions_are_labels():
    icon = svg("<title>tea</title><desc>tea</desc><g><title>tea</title></g>")
    page = read(icon, "tea", type=TYPE, look_in="all")
    assert (page.title, page.counts) == ("tea", {"tea": 3})
    assert not read(icon, "tea", type=TYPE).counts
    with pytest.raises(NotText):
        read(svg("<text>tea"), "tea", type=TYPE)


def test_a_linked_file_is_read_and_an_image_is_not(serve, crawl):
    chart = Reply(svg("<text>tea</text>"), type=TYPE)
    home = links("/chart.svg", "/logo.svg") + "<img src=/shown.svg>"
    site = serve({"/": home, "/logo.svg": Reply(svg("<g/>"), type=TYPE), "*": chart})
    result = crawl("links", urls=site.url(), keyword="tea", check_assets=True)
    assert result.by_path(site, "outcome")["/logo.svg"] == "not_text"
    assert (result.by_path(site, "count")["/chart.svg"], result.summary["matches"]) == (1, 1)
    assert result.summary["gaps"] == {}
