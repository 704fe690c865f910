"""Adds what was seen in a body's pictures to what was counted in its text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial

from spidersvc.content.errors import Unreadable
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.matching.passages import Layout, Place, passages_of
from spidersvc.content.matching.snippets import SNIPPETS
from spidersvc.content.pictures.near import NearMisses
from spidersvc.content.text import BLOCK_END, Text, tidy
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import Sight
from spidersvc.protocol.passages import PagePassage, pack, unpack

_ILLEGIBLE = "Its writing cannot be made out."
_near_misses = lru_cache(maxsize=1)(NearMisses)

Sights = Mapping[str, Sight | str]  # by key. A sentence says why the picture could not be read.


def with_pictures(content: PageContent, sights: Sights, matcher: Matcher) -> PageContent:
    """Raises Unreadable if there is nothing but pictures, and none could be read."""
    words, counts, passages = content.words, Counter(content.counts), unpack(content.passages)
    snippets, highlights = dict(content.snippets), dict(content.highlights)
    seen: dict[str, str] = {}
    films, problems = [], []
    for picture in content.to_read:
        if isinstance(sight := sights[picture.key], str):
            problems.append((picture.where, sight))
            continue
        if picture.is_scan and not sight.is_legible:
            problems.append((picture.where, _ILLEGIBLE))
        if sight.thumbnail:
            seen.setdefault(picture.key, picture.where)
        if sight.is_film:
            films.append(("video", f"most frames of the animation {picture.key}"))
        text = tidy((sight.text or "").replace("\n", BLOCK_END))
        layout = partial(Layout, [0], [Place(picture.where)])
        found = matcher.tally(text, text.words(), layout, labelled=True)
        words += found.words
        counts.update(found.counts)
        for word in found.counts:
            snippets[word] = [*snippets.get(word, ()), *found.snippets[word]][:SNIPPETS]
            highlights[word] = [*highlights.get(word, ()), *found.highlights[word]][:SNIPPETS]
        own = *unpack(found.passages), *_possible(text, layout(), matcher)
        passages += [each._replace(picture=picture.key) for each in own]
    if problems and not (words or seen or passages or content.links):
        raise Unreadable(problems[0][1])
    return replace(
        content,
        words=words,
        counts=dict(counts),
        snippets=snippets,
        highlights=highlights,
        passages=pack(passages),
        unread=" ".join(filter(None, (content.unread, _in_words(problems)))) or None,
        unexamined=[*content.unexamined, *films],
        to_read=(),
        pictures=list(seen.items()),
    )


def _possible(text: Text, layout: Layout, matcher: Matcher) -> Iterator[PagePassage]:
    if not text.shown or matcher.criteria.match == "regex":
        return
    counted = matcher.spans_in(text)
    near: dict[str, list[tuple[int, int]]] = {}
    for keyword, (start, end) in sorted(_near_misses(matcher.criteria.keywords).within(text.shown)):
        if not any(first < end and start < last for first, last in counted.get(keyword, ())):
            near.setdefault(keyword, []).append((start, end))
    for fields in passages_of(text.shown, near, layout):
        yield PagePassage(*fields, possible=True)


def _in_words(problems: list[tuple[str, str]]) -> str | None:
    if not problems:
        return None
    places = list(dict.fromkeys(where for where, _ in problems if where != "picture"))
    listed = f" ({'; '.join(places[:10])}{'; ...' * (len(places) > 10)})" if places else ""
    return f"Of its pictures and scans, {len(problems)} could not be read{listed}. {problems[0][1]}"
