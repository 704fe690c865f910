"""The words in which an unknown or invalid argument is refused."""

from collections.abc import Collection, Mapping

from pydantic import ValidationError

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable
from spidersvc.protocol.usage import Usage


def unknown(name: str, known: Collection[str], known_to_links: Collection[str]) -> BadInput:
    from difflib import get_close_matches

    if name in known_to_links:
        hint = "only the audit and links spiders take it"
    elif close := get_close_matches(name.lower(), known, n=1):
        hint = f"did you mean {close[0]}?"
    else:
        hint = f"the arguments are {', '.join(known)}"
    return BadInput(f"unknown argument {name[:60]!r}; {hint}", name)


def invalid(error: ValidationError, usages: Mapping[str, Usage]) -> BadInput:
    first = error.errors()[0]
    if not first["loc"]:  # from a subclass's check of several arguments together
        return BadInput(printable(first["msg"].removeprefix("Value error, ")))
    name = str(first["loc"][0])
    hidden = first["type"] == "missing" or (name in usages and usages[name].secret)
    given = "" if hidden else f", not {repr(first['input'])[:60]}"
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    elif first["type"] == "int_parsing":
        cause = f"should be a whole number in plain digits{given}"
    else:
        cause = f"{first['msg'].removeprefix('Input ')}{given}"
    return BadInput(printable(f"{name}: {cause}"), name)
