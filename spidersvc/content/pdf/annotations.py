"""What a PDF holds besides its pages' own text: form fields, comments, links and other files."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from spidersvc.content.extract import Extract

_TEXT_FIELDS = (
    raw.FPDF_FORMFIELD_TEXTFIELD,
    raw.FPDF_FORMFIELD_COMBOBOX,
    raw.FPDF_FORMFIELD_LISTBOX,
)
_ATTACHED = "The files that are attached to the PDF, as in a portfolio, are not counted."
_XFA = "The PDF is an XFA form, whose content only Adobe's viewers show. It is not counted."


def add_annotations(document: pdfium.PdfDocument, extract: Extract) -> None:
    form_type = document.get_formtype()
    settings = raw.FPDF_FORMFILLINFO(version=2)
    form = raw.FPDFDOC_InitFormFillEnvironment(document, settings) if form_type else None
    kinds = set()
    try:
        for index in range(len(document)):
            page = document[index]
            for number in range(raw.FPDFPage_GetAnnotCount(page)):
                annotation = raw.FPDFPage_GetAnnot(page, number)
                kinds.add(kind := raw.FPDFAnnot_GetSubtype(annotation))
                if kind == raw.FPDF_ANNOT_LINK:
                    extract.label("link target", _target(document, annotation))
                elif kind == raw.FPDF_ANNOT_WIDGET:
                    extract.add(f"page {index + 1}, form field", _value(form, annotation))
                elif kind != raw.FPDF_ANNOT_POPUP:  # It shows another annotation's comment.
                    comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
                    extract.add(f"page {index + 1}, comment", comment)
                raw.FPDFPage_CloseAnnot(annotation)
            page.close()
    finally:
        if form:
            raw.FPDFDOC_ExitFormFillEnvironment(form)
    for bookmark in document.get_toc():
        extract.label("bookmark", bookmark.get_title())
    names = [document.get_attachment(n).get_name() for n in range(document.count_attachments())]
    # Distiller attaches its own settings.
    if raw.FPDF_ANNOT_FILEATTACHMENT in kinds or any(not n.endswith(".joboptions") for n in names):
        extract.unread = _ATTACHED
    # A static XFA form has all its content in ordinary pages and fields as well.
    is_static = form_type == raw.FORMTYPE_XFA_FOREGROUND and raw.FPDF_ANNOT_WIDGET in kinds
    if form_type in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND) and not is_static:
        extract.unread = _XFA


def _value(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind in _TEXT_FIELDS:
        return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    # The form does not list this field.
    return _string(raw.FPDFAnnot_GetStringValue, widget, b"V") if kind < 0 else ""


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium is asked twice: for the size in bytes, then for the text."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").replace("\0", "")


def _target(document: pdfium.PdfDocument, annotation: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    size = raw.FPDFAction_GetURIPath(document, action, None, 0)
    buffer = ctypes.create_string_buffer(size)
    raw.FPDFAction_GetURIPath(document, action, buffer, size)
    return buffer.value.decode(errors="replace")
