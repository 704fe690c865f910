"""What an argument's declaration says, besides its type, default and description."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class FormField:
    """Its field in the web form. A bool is a checkbox, and `choices` make a menu."""

    label: str
    hint: str = ""
    placeholder: str = ""
    choices: dict[str, str] = field(default_factory=dict)  # each value, and its words for people
    widget: Literal["line", "lines", "password"] = "line"
    section: Literal["main", "more", "login", "more_login"] = (
        "more"  # all but "main" are folded away
    )


@dataclass(frozen=True, eq=False)
class Usage:
    """Goes into the argument's `Annotated`. An argument without one has these defaults."""

    metavar: str = "TEXT"  # stands for the value in --help
    short_flag: str | None = None
    repeatable: bool = False
    form: FormField | None = None
    # If it does, an unfinished job resumes only with the same value.
    decides_rows: bool = True
    # It changes a page's counts, or which pages are read. If two runs differ in it, `compare`
    # warns, and calls unknown what only one of them has.
    changes: Literal["counts", "reach"] | None = None
    # Values of which each finds all that those before it find, so that it can show a passage gone.
    finds_more: tuple[Any, ...] = ()
    # It reaches into the machine that runs the job, so a service takes it from no client.
    local_only: bool = False
    is_data: bool = False  # JSON for programs, which --help and reports leave out
    secret: bool = False  # never shown, and never written into results
    holds_credentials: bool = False  # URLs, shown without their user:password@
    # How jobs behaved before the argument existed, if not as with its default.
    formerly: Any = ...
