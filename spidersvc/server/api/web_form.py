"""The parts of the web page that follow from the declarations in spidersvc.protocol."""

import re
from html import escape

from pydantic.fields import FieldInfo

from spidersvc.protocol.arguments import MODELS, USAGES, Arguments, LinksArguments
from spidersvc.protocol.summary import FORMAT_VERSION
from spidersvc.protocol.usage import FormField
from spidersvc.results.document import data_module


def declared_module() -> str:
    return data_module(
        CRAWLING_SPIDERS=[name for name, model in MODELS.items() if model.follows_links],
        FORMAT_VERSION=FORMAT_VERSION,
        SECRETS=[name for name, usage in USAGES.items() if usage.secret],
    )


def with_fields(page: str) -> str:
    """Fill each `<!-- fields: SECTION, KIND -->`. KIND is `any` job, or only a `crawl`."""

    def fields(place: re.Match[str]) -> str:
        return "\n".join(
            _field(name, LinksArguments.model_fields[name], usage.form)
            for name, usage in LinksArguments.usages().items()
            if usage.form
            and usage.form.section == place[1]
            and (name in Arguments.model_fields) == (place[2] == "any")
        )

    return re.sub(r"<!-- fields: (\w+), (any|crawl) -->", fields, page)


def _field(name: str, declared: FieldInfo, form: FormField) -> str:
    label, named = escape(form.label), f'id="{name}" name="{name}"'
    if declared.annotation is bool:
        box = f'<input type="checkbox" {named}{" checked" if declared.default else ""}>'
        return f'<label class="check">{box} {label}</label>'
    typed = f'placeholder="{escape(form.placeholder)}" spellcheck="false" autocapitalize="off"'
    if form.choices:
        options = "".join(
            f'<option value="{value}"{" selected" if value == declared.default else ""}>'
            f"{escape(words)}</option>"
            for value, words in form.choices.items()
        )
        control = f"<select {named}>{options}</select>"
    elif form.widget == "lines":
        control = f'<textarea {named} rows="1" {typed}></textarea>'
    elif declared.annotation is int:
        value = declared.default if form.section == "main" else ""
        control = f'<input {named} inputmode="numeric" value="{value}">'
    else:
        control = f"<input {named} {typed}>"
    hint = f'<p class="hint">{escape(form.hint)}</p>' if form.hint else ""
    classes = "field inline" if form.section == "main" else "field"
    return f'<div class="{classes}"><label for="{name}">{label}</label>{control}{hint}</div>'
