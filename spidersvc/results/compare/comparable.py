"""Whether, and how far, two runs can be compared. Comparisons, series and trends all ask here.

A run may have missed what another one found because it looked in another way. What it lacks is
then unknown, and neither fixed nor new.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

from spidersvc.migrations.results import COUNTED_DIFFERENTLY, READ_LESS, has_passages, is_current
from spidersvc.protocol.arguments import USAGES, Arguments, LinksArguments
from spidersvc.protocol.summary import Summary, follows_links

Side = Literal["old", "new"]
BOTH: tuple[Side, ...] = ("old", "new")
Run = TypeVar("Run")
_LOGINS = {
    None: "had none",
    "accepted": "had one that worked",
    "refused": "had one that the site did not take",
    "unchecked": "had one",
}
_MOST_TRIED = 10  # whole runs. If none of them is like the new one, it asks a new question


class Difference(NamedTuple):
    """`counts`: the same page may give other matches. `reach`: other pages may be read."""

    changes: Literal["counts", "reach"]
    names: list[str]  # of what differs, such as arguments; never their values
    warning: str
    may_miss: tuple[Side, ...] = BOTH  # the runs that may lack something for this reason


def differences(old: Summary, new: Summary) -> list[Difference]:
    """Empty if the two runs put the same question. Keywords are compared one by one elsewhere."""
    return list(_differences(old, new))


def _differences(old: Summary, new: Summary) -> Iterator[Difference]:
    if has_passages(old) != has_passages(new):
        # The run without passages says by itself on which pages it may have had some.
        yield Difference("counts", ["release"], COUNTED_DIFFERENTLY, may_miss=())
    elif is_current(old) != is_current(new):
        earlier: Side = "old" if is_current(new) else "new"
        yield Difference("counts", ["release"], READ_LESS, (earlier,))
    if may_miss_login := _without_login(old, new):
        logins = f"the old one {_LOGINS[old['login']]}, and the new one {_LOGINS[new['login']]}"
        words = f"The runs differ in their login: {logins}."
        yield Difference("counts", ["login"], words, may_miss_login)
    before, after = arguments_of(old), arguments_of(new)
    if rules := _changed(before, after, "counts"):
        warning = "The matching rules differ, so counts may differ on unchanged pages"
        may_miss = {side for name in rules for side in _finds_less(name, before[name], after[name])}
        words = f"{warning}: {_in_words(rules, before, after)}."
        yield Difference("counts", rules, words, tuple(may_miss))
    if before.get("recheck") or after.get("recheck"):
        words = "A recheck reads only some pages, so the passages of all others are unknown."
        yield Difference("reach", ["recheck"], words)
    elif follows_links(before) != follows_links(after):
        words = f"The old run is a {old['spider']} job and the new one a {new['spider']} job."
        yield Difference("reach", ["spider"], words)
    elif reach := _changed(before, after, "reach"):
        words = f"The runs did not cover the same ground: {_in_words(reach, before, after)}."
        yield Difference("reach", reach, words)
    elif old["url_count"] != new["url_count"]:  # A summary has only the first of many URLs.
        counts = f"{old['url_count']:,} URLs were listed, now {new['url_count']:,}"
        yield Difference("reach", ["urls"], f"The runs did not cover the same ground: {counts}.")


def differs_in(old: Summary, new: Summary) -> list[str]:
    return [name for difference in differences(old, new) for name in difference.names]


def _without_login(old: Summary, new: Summary) -> tuple[Side, ...]:
    """Either run may lack something: visitors are shown things that members are not."""
    logins = {old["login"], new["login"]}
    users = {run["arguments"].get("login_user") for run in (old, new)} - {None}
    return (
        BOTH
        if "refused" in logins or (None in logins and len(logins) > 1) or len(users) > 1
        else ()
    )


def flaw(run: Summary) -> str | None:
    """Why the run is no picture of the whole site, in a few words. Gaps alone are no flaw."""
    if not run["pages"]:
        return "read nothing"
    if run["login"] == "refused":
        return "login not taken"
    if run["arguments"].get("recheck"):
        return "only some pages were checked"
    return None if run["ending"] in ("finished", "over_budget") else "incomplete"


def baseline(new: Summary, earlier: Iterable[tuple[Run, Summary]]) -> Run | None:
    """Of the earlier runs, which come latest first, the one that best shows what has changed."""
    fallbacks, whole = [], 0
    for run, old in earlier:
        has_keywords = old["keywords"].keys() >= new["keywords"].keys()
        if has_keywords and not flaw(old) and not differences(old, new):
            return run
        fallbacks.append(((not old["pages"], bool(flaw(old))), run))
        if (whole := whole + (not flaw(old))) == _MOST_TRIED:
            break
    return min(fallbacks, key=lambda each: each[0])[1] if fallbacks else None


def arguments_of(run: Summary) -> dict[str, Any]:
    model = LinksArguments if follows_links(run["arguments"]) else Arguments
    return model.filled_in(run["arguments"])


def _changed(before: dict[str, Any], after: dict[str, Any], changes: str) -> list[str]:
    def plain(value: Any) -> Any:
        return set(value) if isinstance(value, list) else value

    names = (name for name, usage in USAGES.items() if usage.changes == changes)
    shared = (name for name in names if name in before and name in after)
    return [name for name in shared if plain(before[name]) != plain(after[name])]


def _finds_less(name: str, before: Any, after: Any) -> tuple[Side, ...]:
    order = USAGES[name].finds_more
    if before not in order or after not in order:
        return BOTH
    return ("old",) if order.index(before) < order.index(after) else ("new",)


def _in_words(names: list[str], before: dict[str, Any], after: dict[str, Any]) -> str:
    def shown(value: object) -> str:
        text = " ".join(value) if isinstance(value, list) else "" if value is None else str(value)
        text = text.lower() if isinstance(value, bool) else text
        return f"{text[:80]}…" if len(text) > 80 else text or "not set"

    return "; ".join(
        f"{name} was {shown(before[name])}, now {shown(after[name])}" for name in names
    )
