"""Paragraphs from the evidence. Each sentence is checked against its quote before anyone sees it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from question_answering.asking import Role
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.passages import Passage, sentence_ends
from question_answering.evidence.ranking import as_text, choose
from question_answering.evidence.support import figures_agree, find_support, quantities
from question_answering.evidence.words import language_of, terms
from question_answering.strategies.answer import MARK, without_marks
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.rewriting import in_english
from question_answering.strategies.wording import LANGUAGE_NAMES

_MARGIN = 6.0
_SENTENCES_A_PARAGRAPH = 3
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*")
_COUNTED = re.compile(
    r"\b(\d+|two|three|four|five) (?:\w+ )?(?:reasons|causes|ways|examples|points|factors|facts)\b|(\d)\s?가지"
)
_ASKS_WHY = re.compile(r"\b(?:why|reasons?|causes?)\b|왜|이유|원인", re.IGNORECASE)
_ASKS_FIGURES = re.compile(r"\b(?:numbers|figures|estimates|prices?|costs?)\b|수치|가격", re.IGNORECASE)
_GIVES_CAUSE = re.compile(
    r"\b(?:because|due to|caus\w+|in response|led to|result\w*|reasons?|trigger\w*)\b|때문|인해|원인"
)

# The model is not asked to cite: code finds each sentence's quote, and does not take the model's word for it.
WRITER = Role(
    "writer",
    "Answer the request from the notes alone, keeping close to their words. Skip notes that do not help.",
    (
        (
            "Tides are the rise and fall of sea levels caused by the gravity of the Moon and the Sun. "
            "Tide tables were first printed in China. "
            "Most coasts see two high tides a day, because the Earth turns through two bulges of water.\n"
            "Request: Explain why there are tides",
            "Tides are caused by the gravity of the Moon and the Sun. "
            "The Earth turns through two bulges of water, so most coasts see two high tides a day.",
        ),
    ),
)


def notes_for(
    inquiry: Inquiry, request: str, tokens: int, used: Collection[Passage] = (), aspect: str = ""
) -> list[Passage]:
    """The passages to write from, best first. With an `aspect`, only those that touch it."""
    wanted = set(terms(aspect)) - set(terms(request.removesuffix(aspect)))
    ranked = [
        entry
        for entry in inquiry.rank(request)
        if entry.passage not in used
        and (not wanted or wanted & {*entry.passage.terms, *terms(entry.passage.heading)})
    ]
    if not any(
        entry.features["words_with_title"] or entry.passage.source in inquiry.addressed for entry in ranked
    ):
        return []
    fullest = max(entry.features["source_words"] for entry in ranked)
    ranked = [
        e for e in ranked if e.features["source_words"] >= 0.6 * fullest or e.features["title_is_asked"]
    ]
    ranked = [
        replace(entry, score=entry.score + _explains(entry.passage, request, aspect)) for entry in ranked
    ]
    return choose(sorted(ranked, key=lambda entry: -entry.score), tokens, margin=_MARGIN)


def _explains(passage: Passage, request: str, aspect: str) -> float:
    """Unlike a fact, an explanation tends to stand near the top of its page, or under a heading that names it."""
    near_top = 0 if aspect else 3 / (1 + passage.index / 5)
    under_heading = 2 * bool(
        set(terms(passage.heading)) & set(terms(request)) - set(terms(passage.source.title))
    )
    gives_cause = 2 * bool(_ASKS_WHY.search(request) and _GIVES_CAUSE.search(passage.text))
    return near_top + under_heading + gives_cause


def write(inquiry: Inquiry, request: str, notes: Sequence[Passage]) -> bool:
    """Add cited paragraphs to the answer. Returns whether there was anything to say."""
    if not notes:
        return False
    draft = _Draft(inquiry, notes, _items_wanted(request))
    if inquiry.can_write:
        inquiry.seen(notes)
        lines = [without_marks(as_text(notes)), f"Request: {request}"]
        if inquiry.language != "en":
            lines.append(f"Write in {LANGUAGE_NAMES[inquiry.language]}.")
        prompt = "\n".join([*lines, inquiry.run.options.instructions]).strip()
        live = None if draft.crosses_languages else draft.take
        reply = inquiry.model.ask(WRITER, prompt, max_tokens=min(2 * inquiry.budget, 700), on_text=live)
        draft.take(("" if live else reply.text) + ("" if reply.cut else "\n"))
    else:
        inquiry.answer.paragraph(inquiry.sentence("quoted"))
    # Where the model's own words did not pass, the sources speak for themselves.
    for passage in notes:
        if (
            len(draft.kept) < (draft.items or (1 if draft.kept and not draft.dropped else 3))
            and passage not in draft.used
        ):
            draft.keep(passage.text, [passage])
    # One source's figure is not the last word while another source gives its own.
    for passage in notes if _ASKS_FIGURES.search(request) and not draft.items else ():
        if quantities(passage.text) and all(used.source != passage.source for used in draft.used):
            draft.keep(passage.text, [passage])
    return True


def _items_wanted(request: str) -> int:
    counted = _COUNTED.search(request)
    numbers = find_numbers(counted[1] or counted[2]) if counted else []
    return int(numbers[0].value) if numbers and numbers[0].value <= 10 else 0


class _Draft:
    def __init__(self, inquiry: Inquiry, notes: Sequence[Passage], items: int) -> None:
        self.inquiry, self.notes, self.items = inquiry, notes, items
        self.kept: list[set[str]] = []
        self.used: set[Passage] = set()
        self.dropped = 0
        # Such sentences are translated to be checked, which must wait until the model has finished writing.
        self.crosses_languages = inquiry.language != "en" and any(language_of(p.text) == "en" for p in notes)
        self._pending = ""
        self._dropped_last = False

    @property
    def done(self) -> bool:
        return self.dropped >= 3 or 0 < self.items <= len(self.kept)

    def take(self, piece: str) -> bool:
        self._pending += piece
        while not self.done and (end := self._sentence_end()):
            sentence, self._pending = self._pending[:end], self._pending[end:]
            self._check(sentence)
        return self.done

    def _sentence_end(self) -> int:
        # A mark that follows the full stop still belongs to its sentence.
        self._pending = re.sub(r"([.!?])((?: ?\[[\d, ]+\])+)", r"\2\1", self._pending)
        line, newline, _ = self._pending.partition("\n")
        ends = (end for end in sentence_ends(line) if end > 4 and line[end : end + 1] not in ("[", ""))
        return next(ends, len(line) + 1 if newline else 0)

    def _check(self, written: str) -> None:
        sentence = _BULLET.sub("", MARK.sub("", written)).strip()
        words = set(terms(sentence))
        if len(words) < 2 or sentence.endswith(":"):
            return
        support = find_support(sentence, self.notes)
        if not support and self.crosses_languages:
            support = find_support(in_english(self.inquiry, sentence), self.notes)
            support = support if figures_agree(sentence, support) else []
        repeats = any(len(words & earlier) >= 0.8 * len(words) for earlier in self.kept)
        orphaned = self._dropped_last and re.match(r"(?:This|These|That|It|They|He|She)\b", sentence)
        self._dropped_last = bool(not support or repeats or orphaned)
        if self._dropped_last:
            self.dropped += 1
        else:
            self.keep(sentence, support)

    def keep(self, sentence: str, support: Sequence[Passage]) -> None:
        answer, count = self.inquiry.answer, len(self.kept)
        source = support[0].source
        compared = len({passage.source for passage in self.notes}) > 1
        if compared and source.published and not source.private and quantities(sentence):
            # Figures differ by who gave them, and when.
            sentence = (
                f"{sentence.removeprefix(f'{source.title}: ')} ({source.title}, {source.published[:10]})"
            )
        text = answer.backed(sentence, support)
        if self.items:
            answer.add(f"{count + 1}. {text}", "\n" if count else "\n\n")
        else:
            answer.add(text, " " if count % _SENTENCES_A_PARAGRAPH else "\n\n")
        self.kept.append(set(terms(sentence)))
        self.used.update(support)
