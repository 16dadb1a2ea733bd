"""BibTeX from the details that sources gave. What is unknown is left out, never guessed."""

import re
from collections import Counter
from collections.abc import Iterable

from question_answering.events import Citation
from question_answering.evidence.words import fold, keywords

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def bibtex(citations: Iterable[Citation]) -> str:
    """One entry a work, however often it is cited."""
    keys: Counter[str] = Counter()
    entries = []
    for work in {(citation["title"], citation["url"]): citation for citation in citations}.values():
        year = work["published"][:4]
        surname = work["authors"][0].split(",")[0].split()[-1:] if work["authors"] else []
        key = (
            re.sub("[^a-z0-9]", "", fold("".join([*surname, year, *keywords(work["title"])[:1]]))) or "source"
        )
        keys[key] += 1
        fields = {
            "title": _escape(work["title"]),
            "author": " and ".join(map(_escape, work["authors"])),
            "year": _escape(year),
            "urldate": _escape(work["retrieved"][:10]) if work["url"].startswith("http") else "",
            "doi": _verbatim(work["doi"]),
            "url": _verbatim(work["url"]) if work["url"].startswith("http") else "",
        }
        body = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items() if value)
        entries.append(f"@misc{{{key}{f'-{keys[key]}' if keys[key] > 1 else ''},\n{body}\n}}")
    return "\n\n".join(entries)


def _escape(text: str) -> str:
    # BibTeX counts even escaped braces, so an unpaired one would end the entry.
    text = re.sub(r"[{}]", "", " ".join(text.split()))
    return re.sub(r"[\\~^&%$#_]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)


def _verbatim(text: str) -> str:
    return re.sub(r"[{}\\\s]", lambda match: f"%{ord(match[0]):02X}", text)
