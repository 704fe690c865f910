"""What `make docs` runs: writes the reference's tables of arguments, outcomes and rules.

Each table stands between `<!-- table: NAME -->` and `<!-- end -->` in its page.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from spidersvc.judging.rules import RULES, Rule
from spidersvc.protocol.arguments import MODELS, USAGES, Arguments
from spidersvc.protocol.rows import OUTCOMES

PAGES = [Path(__file__).parent / "reference" / name for name in ("arguments.md", "outcomes.md")]

# What the code has no sentence for.
OUTCOME_MEANINGS = {
    "ok": "its text was counted",
    "redirect": "it leads to `final_url`",
    "duplicate": "the page in `same_as`, under another URL",
    "view": "a page shown in another way: history, diff, print, feed, search",
    "action": "a link that could change something",
    "not_text": "a binary; also a document in a job without keywords",
    "offsite": "outside the scope",
    "too_deep": "beyond `depth`",
    "excluded": "by `include` or `exclude`",
    "over_budget": "beyond `max_pages`, or in a trap",
    "robots": "robots.txt forbids it, or could not be read",
    "needs_scripts": "empty without its scripts",
    "not_archived": "not in the job's archive or folder",
    "blocked": "the site refused us, or showed a wall",
    "http_error": 'an error answer, or a "not found" page',
    "bad_url": "no valid http or https URL",
    "dns": "the host name is unknown",
    "connection": "refused or reset",
    "tls": "a bad certificate or handshake",
    "timeout": "no complete answer in time",
    "truncated": "the body was cut short",
    "too_large": "over the size limit",
    "too_many_redirects": "a loop, or too long a chain",
    "unreadable": "such as a locked or damaged PDF",
    "forbidden_address": "the service's address guard refused it",
}
RULE_MEANINGS = {
    "too_deep": "It lies beyond `depth`.",
    "over_budget": "It lies beyond `max_pages`.",
    "bad_url": "A link to it cannot be requested.",
    "dropped": "Your own middleware left it out.",
    "action": "Its link could change something.",
    "unfetched_view": "It is a view of a kind that brought nothing new, and was not requested.",
    "redirect": "It redirects.",
    "not_there": "The server answered 404 or 410.",
    "not_text": "It is a binary.",
    "no_keywords": "It is a document, and the job has no keywords.",
    "bot_check": "The site showed a bot check in the page's place.",
    "duplicate": "It has the same text as another URL.",
    "view": "It shows a page in another way.",
    "to_wall": "It redirects to a wall or a log-in form.",
    "possible": "A passage may be shown, though we did not see that.",
    "sitemap": "A sitemap could not be read.",
}

Line = tuple[str, ...]


def arguments() -> Iterator[Line]:
    yield "argument", "default", "meaning", "notes"
    for name, usage in USAGES.items():
        spiders = [spider for spider, model in MODELS.items() if name in model.model_fields]
        field = MODELS[spiders[-1]].model_fields[name]
        default, in_audit = _default(MODELS[spiders[-1]], name), _default(MODELS[spiders[0]], name)
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        notes = {
            " or ".join(f"`{choice}`" for choice in choices): choices,
            f"`{usage.short_flag}`": usage.short_flag,
            "crawls": "search" not in spiders,
            "repeat": usage.repeatable,
            "local": usage.local_only,
            "secret": usage.secret,
            "for programs": usage.is_data,
        }
        yield (
            f"`{name}`",
            default if default == in_audit else f"{default}; audit: {in_audit}",
            field.description or "",
            ", ".join(note for note, applies in notes.items() if applies),
        )


def _default(model: type[Arguments], name: str) -> str:
    value = model.model_fields[name].default
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value in (None, []) else f"`{value}`"


def outcomes() -> Iterator[Line]:
    yield "outcome", "group", "meaning"
    for outcome, meaning in OUTCOMES.items():
        group = meaning.group.replace("_", " ") + ", broken" * meaning.broken
        yield f"`{outcome}`", group, OUTCOME_MEANINGS[outcome]


def rules() -> Iterator[Line]:
    yield "rule", "outcome", "gap", "meaning"
    for name, rule in RULES.items():
        cause = f"`{rule.gap.cause}`" if rule.gap else ""
        yield f"`{name}`", f"`{rule.outcome}`", cause, RULE_MEANINGS.get(name) or _meaning(rule)


def _meaning(rule: Rule) -> str:
    """The row's own sentence or, if that varies, the words for one URL with its gap."""
    if "{" not in rule.sentence:
        return rule.sentence
    if not rule.gap or "{" in rule.gap.what:
        raise ValueError(f"add a sentence to RULE_MEANINGS for {rule}")
    return "It " + re.sub(r"\|\w+", "", rule.gap.what) + "."


TABLES: dict[str, Callable[[], Iterator[Line]]] = {
    table.__name__: table for table in (arguments, outcomes, rules)
}


def with_current_tables(page: str) -> str:
    def table(found: re.Match[str]) -> str:
        heading, *lines = TABLES[found[1]]()
        cells = [heading, ("---",) * len(heading), *lines]
        text = "".join(f"| {' | '.join(line)} |\n".replace("  ", " ") for line in cells)
        return f"<!-- table: {found[1]} -->\n\n{text}\n<!-- end -->"

    return re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_current_tables(path.read_text("utf-8")), "utf-8")
