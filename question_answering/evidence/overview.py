"""The passages that a summary is written from, chosen by the document's own structure."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from question_answering.evidence.passages import Excerpt, excerpts_of, passages_of
from question_answering.evidence.ranking import PLAIN, Ranked, choose
from question_answering.evidence.source import Source
from question_answering.evidence.words import tokens_in
from question_answering.judging import Embedder
from question_answering.run import current_run

_WEIGHED = 48  # excerpts, or headings
_SUBSTANTIAL = 25  # tokens
_OVERRUN = 1.6  # a document that nearly fits is read whole, since any choice would lose a point
# What a heading may mean, and how many excerpts its section is worth.
_TELLING = {"abstract": 4, "summary": 4, "conclusion": 1, "limitations": 1, "results": 2, "method": 1}
_TELLING |= {"introduction": 0}  # or it would pass for a summary
_ALIKE = 0.7
# The year in an entry of a bibliography: "(2019).", "Chang. 2019. ", "785–792, 2013." or "2014;36".
_ENTRY = re.compile(
    r"\((?:19|20)\d\d[a-z]?\)[.,]|(?<! \d)(?<! \d\d)[.,] (?:19|20)\d\d[a-z]?\.|\b(?:19|20)\d\d;\d"
)
_INITIAL = re.compile(r"\b[A-Z]\.|^\[\d+\] |\d[–-]\d", re.MULTILINE)
_ENTRY_CHARS = 400


def without_bibliography(source: Source) -> Source:
    """A bibliography is known by the form of its entries, as only its first page has the heading."""
    blocks = re.split(r"(?m)^(?=## )", source.text)
    kept = [block for block in blocks if not _is_bibliography(block)]
    return source if kept == blocks else replace(source, text="".join(kept))


def _is_bibliography(text: str) -> bool:
    entries = len(_ENTRY.findall(text))
    return entries >= max(2, len(text) / _ENTRY_CHARS) and len(_INITIAL.findall(text)) >= entries / 2


def overview(sources: Sequence[Source], tokens: int) -> list[Ranked]:
    """In the document's order: all of a short one; else its opening, its summing up, and some of each section."""
    body = [source for source in map(without_bibliography, sources) if source.text.strip()] or sources
    excerpts = [excerpt for source in body for excerpt in excerpts_of(passages_of(source))]
    if sum(tokens_in(excerpt.text) for excerpt in excerpts) <= _OVERRUN * tokens:
        return [Ranked(excerpt, PLAIN) for excerpt in excerpts]
    prose = [e for e in excerpts if tokens_in(e.text) >= _SUBSTANTIAL and not e.passages[0].is_row]
    chosen = choose([Ranked(excerpt, PLAIN) for excerpt in _best_first(prose or excerpts)], tokens)
    return sorted(chosen, key=lambda entry: excerpts.index(entry.excerpt))


def _best_first(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    spread = excerpts[:: -(-len(excerpts) // _WEIGHED)]
    if not (embed := current_run().judges.embedder()):
        return list(dict.fromkeys([*excerpts[:2], *spread[::8], *spread]))
    sections = [list(group) for _, group in groupby(excerpts, lambda excerpt: excerpt.passages[0].heading)]
    sections = [section for section in sections if section[0].passages[0].heading]
    telling = [excerpt for turn in zip_longest(*_telling(sections, embed)) for excerpt in turn if excerpt]
    # What opens a paper is its authors' addresses.
    order = list(dict.fromkeys(telling + [excerpts[0]] * (len(telling) < 4)))
    openers = {section[0] for section in sections[-_WEIGHED:]}
    meanings = {e: embed(e.text) for e in excerpts if e in order or e in openers or e in spread}
    theme = sum(meanings.values()) / len(meanings)

    def worth(excerpt: Excerpt) -> float:
        """Typical of the whole, unlike what has been taken, and best the start of a section."""
        known = max(meanings[excerpt] @ meanings[other] for other in order)
        return float(meanings[excerpt] @ theme - 0.4 * known) + 0.15 * (excerpt in openers)

    while len(order) < _WEIGHED and (left := [excerpt for excerpt in meanings if excerpt not in order]):
        order.append(max(left, key=worth))
    return order


def _telling(sections: Sequence[list[Excerpt]], embed: Embedder) -> list[list[Excerpt]]:
    """The starts of the sections that sum the document up. A heading's first word often says what it is."""
    kinds = {name: embed(name) for name in _TELLING}
    best: dict[str, tuple[float, list[Excerpt]]] = {}
    for section in [*sections[:2], *sections[2:][-_WEIGHED:]]:
        if words := section[0].passages[0].heading.lstrip("0123456789. ").split():
            meanings = [embed(text) for text in {" ".join(words), words[0]}]
            alike, name = max((float(own @ kind), name) for own in meanings for name, kind in kinds.items())
            if alike > best.get(name, (_ALIKE,))[0]:
                best[name] = alike, section
    return [best[name][1][:count] for name, count in _TELLING.items() if name in best]
