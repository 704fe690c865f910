from spidersvc.results.trend import write_trend
from tests.web.pages import MARKUP, PHONE, assert_accessible


def a_run(day, count, gaps=0):
    total = {"count": 400 + day, "pages": count, "passages": count}
    return {
        "job": f"run-{day}",
        "started": f"2026-03-{day:02}T09:00:00Z",
        "complete": True,
        "flaw": None,
        "differs_in": ["skip"] if day == 4 else [],
        "pages": 10,
        "gaps": {"blocked": gaps} if gaps else {},
        "keywords": {"tea": total, **({MARKUP: total} if day > 1 else {})},
    }


def test_gaps_differ_from_a_drop_in_shape_and_in_words(tmp_path, tabs):
    runs = [a_run(1, 8), a_run(2, 2, gaps=3), a_run(3, 0, gaps=9), a_run(4, 2), a_run(5, 0)]
    page, _ = write_trend(runs, MARKUP, tmp_path)
    tab = tabs.open(page.as_uri(), viewport=PHONE)
    tea, other = tab.locator("figure").all()
    assert tea.locator(".trend-count").all_inner_texts() == ["8", "≥2", "?", "2*", "0"]
    hatched = "all => all.map((each) => getComputedStyle(each).backgroundImage !== 'none')"
    assert tea.locator(".trend-count").evaluate_all(hatched) == [False, True, True, False, False]
    assert other.locator("strong").inner_text() == tab.locator("h1").inner_text() == MARKUP
    other.locator("summary").click()
    other.locator("table").wait_for()
    assert other.locator("td:last-child").all_inner_texts() == [
        *("all read", "all read; differs in skip", "9 gaps", "3 gaps", "not searched for")
    ]
    assert_accessible(tab)
