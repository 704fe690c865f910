from tests.support.reading import read

PAGE = """<base href=/b/><link rel='preload stylesheet' href=a.css><link rel=icon href=i.ico>
<link rel=alternate href=feed><script src=a.js></script><script type=text/plain src=no.js></script>
<picture><source srcset='w,1.webp 1x,w2.webp, w3.webp 3x'><img src=a.png alt=' A  plan'></picture>
<img src=a.png><img src='data:image/gif,x' data-src=lazy.png><img src=''>
<video poster=p.jpg><source src=v.mp4><track src=t.vtt></video>
<div style='background: red url("bg.png")' id=box></div><a name=old></a><p name=no>
<a href=#box>Box</a><a href='other#caf%C3%A9:~:text=x'>Other</a><a href=plain>x</a>
<a href=#></a><a href=#Top></a><a href='#:~:text=x'></a><a href=#/route></a><a href=#!route></a>
<a href='a.pdf#page=2'></a><a href='mailto:a#b'></a>"""


def test_assets_and_anchors():
    page = read(PAGE, check_assets=True)
    images = ["i.ico", "w,1.webp", "w2.webp", "w3.webp", "lazy.png", "p.jpg", "bg.png"]
    found = [(url.removeprefix("http://site.test/b/"), *rest) for url, *rest in page.assets]
    assert sorted(found) == sorted(
        [
            *[(name, "image", "") for name in images],
            ("a.png", "image", "A plan"),
            ("a.css", "stylesheet", ""),
            ("a.js", "script", ""),
            ("v.mp4", "media", ""),
            ("t.vtt", "media", ""),
            ("#box", "anchor", "Box"),
            ("other#caf%C3%A9", "anchor", "Other"),
        ]
    )
    assert page.anchors == ["box", "old"]


def test_none_unless_asked_for():
    page = read(PAGE)
    assert (page.assets, page.anchors) == ([], [])
