"""What was typed into a PDF's form, or onto its page. PDFium leaves both out of the page's text."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from question_answering.files.readers.pdf_layout import Box
from question_answering.files.readers.text import clean

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


class Entry(NamedTuple):
    box: Box  # its text is the value
    name: str
    is_tick: bool = False


def entries(page: pdfium.PdfPage, form: Any) -> Iterator[Entry]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, rect = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        try:
            raw.FPDFAnnot_GetRect(note, rect)
            place = *sorted((rect.left, rect.right)), *sorted((-rect.top, -rect.bottom))
            kind = raw.FPDFAnnot_GetFormFieldType(form, note) if form else -1
            if raw.FPDFAnnot_GetFlags(note) & _UNSEEN:
                continue
            if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_FREETEXT:
                yield Entry(Box(_string(raw.FPDFAnnot_GetStringValue, note, b"Contents"), *place), "")
            elif kind in _TICKED + _TYPED:
                name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, note)
                name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, note)
                yield Entry(Box(_value(form, note, kind), *place), name, kind in _TICKED)
        finally:
            raw.FPDFPage_CloseAnnot(note)


def _value(form: Any, note: Any, kind: int) -> str:
    if kind in _TICKED:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, note) else "[ ]"
    options = range(raw.FPDFAnnot_GetOptionCount(form, note))  # a choice is stored as its code
    chosen = (i for i in options if raw.FPDFAnnot_IsOptionSelected(form, note, i))
    shown = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, note, i) for i in chosen)
    return shown or _string(raw.FPDFAnnot_GetFormFieldValue, form, note)


def _string(getter: Callable[..., int], *handles: Any) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*handles, None, 0))
    getter(*handles, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return clean(buffer.raw.decode("utf-16-le", "replace"))


def fill_in(words: list[Box], found: list[Entry]) -> list[str]:
    """Puts each value beside its printed label. Those with no label beside them are returned as lines."""
    lines = []
    for entry in sorted(found, key=lambda entry: (round(entry.box.top), entry.box.left)):
        box = entry.box
        if not box.text:
            continue
        level = [
            other for other in (*words, *(e.box for e in found)) if other.level_with(box) and other is not box
        ]
        before = max((w for w in level if w.left < box.left), key=lambda word: word.left, default=None)
        after = min((w for w in level if w.left >= box.left), key=lambda word: word.left, default=None)
        labels = [word for word in words if word is before or word is after]
        if entry.is_tick and after and after in labels and after.left - box.right < 1.5 * after.size:
            after.text = f"{box.text} {after.text}"
        elif before and before in labels and box.size < 3 * before.size:
            before.text = f"{before.text.rstrip('_')} {box.text}".strip()
        else:
            above = (
                w
                for w in words
                if -0.5 < (box.top - w.bottom) / w.size < 1 and box.left - w.size < w.left < box.right
            )
            label = " ".join(word.text for word in above) or entry.name
            lines.append(f"| {label.rstrip(':')}: {box.text}" if label else box.text)
    return lines
