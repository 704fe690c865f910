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
        DEFAULTS={spider: _defaults(model) for spider, model in MODELS.items()},
        FIELDS={
            name: {"label": usage.form.label, "choices": usage.form.choices}
            for name, usage in USAGES.items()
            if usage.form
        },
        FORMAT_VERSION=FORMAT_VERSION,
        SECRETS=[name for name, usage in USAGES.items() if usage.secret],
    )


def _defaults(model: type[Arguments]) -> dict[str, str]:
    """What each of the form's fields holds until the user changes it, as text."""
    defaults = {
        n: model.model_fields[n].default for n, usage in model.usages().items() if usage.form
    }
    return {
        name: "" if value in (None, []) else str(value).lower() for name, value in defaults.items()
    }


def with_fields(page: str) -> str:
    """Fill each `<!-- fields: SECTION, KIND -->`. KIND is `any` job, or only a `crawl`.

    The page gives all fields their values.
    """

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
        box = f'<input type="checkbox" {named}>'
        return f'<label class="check">{box} {label}</label>'
    hint = f'<p class="hint">{escape(form.hint)}</p>' if form.hint else ""
    if form.choices and declared.annotation == list[str]:
        boxes = "".join(
            f'<label class="check"><input type="checkbox" value="{value}"> {escape(words)}</label>'
            for value, words in form.choices.items()
        )
        group = f"<fieldset {named}><legend>{label}</legend>{boxes}</fieldset>"
        return f'<div class="field">{group}{hint}</div>'
    typed = f'placeholder="{escape(form.placeholder)}" spellcheck="false" autocapitalize="off"'
    if form.choices:
        options = "".join(
            f'<option value="{value}">{escape(words)}</option>'
            for value, words in form.choices.items()
        )
        control = f"<select {named}>{options}</select>"
    elif form.widget == "lines":
        control = f'<textarea {named} rows="1" {typed}></textarea>'
    elif form.widget == "password":
        # "new-password" keeps the browser from filling in one that it has saved for this service.
        control = f'<input {named} type="password" autocomplete="new-password">'
    elif declared.annotation is int:
        control = f'<input {named} inputmode="numeric">'
    else:
        control = f"<input {named} {typed}>"
    classes = "field inline" if form.section == "main" else "field"
    return f'<div class="{classes}"><label for="{name}">{label}</label>{control}{hint}</div>'
