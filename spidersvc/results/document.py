"""The frame of an HTML file that works offline and can run nothing but our own script."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

from spidersvc.judging.verdict import NOT_EXAMINED
from spidersvc.protocol.rows import COLUMNS, OUTCOMES
from spidersvc.protocol.text import printable

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def data_module(**values: object) -> str:
    """A JavaScript module that exports these constants."""
    lines = (f"export const {name} = {json.dumps(value)};\n" for name, value in values.items())
    return "// Generated from the declarations in spidersvc.protocol.\n" + "".join(lines)


def asset(name: str) -> str:
    if name == "declared.js":
        return data_module(
            OUTCOMES={outcome: meaning._asdict() for outcome, meaning in OUTCOMES.items()},
            NOT_EXAMINED=NOT_EXAMINED,
            REMARKS={
                column: {"words": shown.remark, "doubtful": shown.doubtful}
                for column, shown in COLUMNS.items()
                if shown.remark
            },
        )
    return (files("spidersvc.results") / "assets" / name).read_text("utf-8")


def bundle(name: str, taken: set[str] | None = None) -> str:
    """A module with those it imports, as one script. Their top-level names must differ."""
    taken = set() if taken is None else taken
    if name in taken:
        return ""
    taken.add(name)
    *parts, body = _IMPORT.split(asset(name))
    imported = "".join(bundle(module, taken) for module in parts[1::2])
    return imported + "".join([*parts[::2], body]).replace("\nexport ", "\n")


def text(value: object) -> str:
    return escape(printable(str(value)))


def _source(code: str) -> str:
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'" if code else "'none'"


def opening(title: str, script: str = "", sheet: str = "results.css") -> str:
    """Everything up to and including <body>."""
    style = asset("base.css") + asset(sheet)
    policy = (
        f"default-src 'none'; script-src {_source(script)}; style-src {_source(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    icon = b64encode(asset("icon.svg").encode()).decode()
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{text(title)}</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
{f'<script type="module">{script}</script>' if script else ""}
</head>
<body>
"""
