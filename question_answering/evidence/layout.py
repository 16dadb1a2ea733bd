"""What a source's layout says: the entries of a section, and the facts in the box at its top."""

import re
from collections.abc import Iterable, Sequence

from question_answering.evidence.passages import Passage, passages_of, points_back, subject_of
from question_answering.evidence.questions import Question
from question_answering.evidence.source import Source
from question_answering.evidence.words import named_terms, terms

_USING = frozenset(terms("use used test evaluate include report paper"))
_FEWEST_ENTRIES = 3
_LONGEST_FACT = 160  # characters


def entries_for(question: Question, sources: Sequence[Source]) -> list[Passage]:
    """For "Which datasets does X use?": how each paragraph opens under X's heading "Datasets"."""
    kind, named = set(terms(question.focus)), named_terms(question.text)
    rest = set(terms(question.text)) - kind - named
    # With other words, it asks for some of the entries only.
    if (
        not question.asks_several
        or not named
        or rest - _USING
        or re.search(r"\bnot\b|n['’]t\b", question.text)
    ):
        return []
    for source in sources:
        if named <= set(terms(" ".join([source.title, *source.links]))):
            openings: dict[int, Passage] = {}
            for passage in passages_of(source):
                if set(terms(passage.heading.lstrip("0123456789. "))) == kind:
                    openings.setdefault(passage.paragraph, passage)
            entries = [passage for passage in openings.values() if not points_back(passage.text)]
            if len(entries) >= _FEWEST_ENTRIES:
                return entries
    return []


def source_on(subject: str, sources: Iterable[Source]) -> Source | None:
    """The one whose title is the subject, or all of its name: "the album Blue Train" is not about "Train"."""
    wanted = set(terms(subject))
    name = set(terms(" ".join(word for word in subject.split() if not word.islower())))
    needed = name if name and subject[0].islower() else wanted
    sizes = {
        source: len(title)
        for source in sources
        for text in (*source.links, subject_of(source))
        if needed <= (title := set(terms(text))) <= wanted
    }
    return max(sizes, key=sizes.__getitem__, default=None)


def facts_of(source: Source) -> dict[str, Passage]:
    """The "name: value" rows above the first heading, by their name."""
    lines = source.text.splitlines()
    facts: dict[str, Passage] = {}
    for passage in passages_of(source):
        name, _, value = passage.text.partition(": ")
        is_row = lines[passage.paragraph] == f"| {passage.text}" and not passage.heading
        if is_row and value and ": " not in value and len(passage.text) <= _LONGEST_FACT:
            facts.setdefault(name, passage)
    return facts
