"""What tools bring back."""

from dataclasses import dataclass, field
from typing import Any

from question_answering.events import Extent


@dataclass(frozen=True, slots=True)
class Source:
    """Something that can be cited.

    `text` is plain text with one paragraph a line. A heading is a line that starts with "## ". A table or
    infobox row is one line that carries its own headers: "| City: Porto; Population: 231,800". A table's caption
    stands at the start of each of its rows.
    """

    title: str
    url: str
    text: str
    locator: str = ""  # "p. 3", "slide 2", "sheet Sales"
    published: str = ""  # ISO dates
    retrieved: str = ""
    extent: Extent = "full"
    authors: tuple[str, ...] = ()
    doi: str = ""
    links: tuple[str, ...] = ()  # other titles that lead here, such as redirects
    private: bool = False  # from the user's own files: its text goes into no outside query
    changing: bool = False  # news, prices, weather: an answer says "as of"
    nearest: tuple[str, ...] = field(default=(), compare=False)  # its excerpts that were found by meaning
    # Filled by `passages_of`. Kept here, not in a cache, so that no text outlives its source.
    split: list[Any] = field(default_factory=list, init=False, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Findings:
    """Sources to read, a computed value, or a finished report. With none of them, nothing was found."""

    sources: tuple[Source, ...] = ()  # best first
    value: str | None = None  # computed by code: "102.5"
    working: str = ""  # how the value came about, one line a sum: "500 * 20.5% = 102.5"
    report: str | None = None  # Markdown built by code; its [n] is sources[n - 1], quoted whole
    notes: tuple[str, ...] = ()  # what the user should know: "example.com needs JavaScript: not read."
    assumed: tuple[str, ...] = ()  # figures in the working that the model took from memory
    in_english: tuple[tuple[str, str], ...] = ()  # names in the query, each with its English form

    def __bool__(self) -> bool:
        return bool(self.sources or self.value is not None or self.report)

    def __str__(self) -> str:
        found = (
            self.working
            or self.report
            or self.value
            or "; ".join(dict.fromkeys(f"{source.title} {source.locator}".strip() for source in self.sources))
        )
        return "\n".join([found or "Nothing found.", *self.notes])
