"""Paragraphs from the evidence. Each sentence is checked against its quote before anyone sees it."""

import re
from collections.abc import Collection, Sequence

from question_answering.asking import Role
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.passages import Passage, points_back, sentence_ends
from question_answering.evidence.ranking import as_text
from question_answering.evidence.stretches import Excerpt
from question_answering.evidence.support import CLOSE, FREE, closest, figures_agree, find_support, quantities
from question_answering.evidence.words import language_of, terms
from question_answering.strategies.answer import MARK, without_marks
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.noting import passages_in
from question_answering.strategies.rewriting import in_english
from question_answering.strategies.wording import LANGUAGE_NAMES

_FEW, _ENOUGH, _NEAR = 4, 6, 12  # sentences
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*")
_CONNECTIVE = re.compile(
    r"(?:However|Moreover|Similarly|Conversely|Clearly|Also|Rather|Additionally|Furthermore|Meanwhile|Thus|"
    r"(?:In|By) contrast|In addition|For (?:example|instance)|Most notably|First|Second|Third), (\w)"
)
_LEFTOVER = re.compile(r"^\* |\[(?:\w+ needed|update|[Nn]ote \d+|\w+\?)\]| \(\s*\)|(?<=\.):[\d–,]+(?= |$)")
_COUNTED = re.compile(
    r"\b(\d+|two|three|four|five) (?:\w+ )?(?:reasons|causes|ways|examples|points|factors|facts)\b|(?<!\d)(\d+)\s?가지"
)
_ASKS_SIMPLER = re.compile(r"\b(?:simpl[ey]\w*|easy|plain|eli5)\b|쉽게|쉬운", re.IGNORECASE)
_ASKS_FIGURES = re.compile(r"\b(?:numbers|figures|estimates|prices?|costs?)\b|수치|가격", re.IGNORECASE)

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


def write(inquiry: Inquiry, request: str, excerpts: Sequence[Excerpt]) -> None:
    """Add cited paragraphs to the answer, if there is anything to write from."""
    notes = passages_in(excerpts)
    if not notes:
        return
    draft = _Draft(inquiry, notes, request)
    if inquiry.can_write:
        inquiry.toolbox.guard.read(notes)
        lines = [*(without_marks(as_text(excerpt.passages)) for excerpt in excerpts), f"Request: {request}"]
        if inquiry.language != "en":
            lines.append(f"Write in {LANGUAGE_NAMES[inquiry.language]}.")
        prompt = "\n".join([*lines, inquiry.run.options.instructions]).strip()
        live = None if draft.crosses_languages else draft.take
        reply = inquiry.model.ask(WRITER, prompt, max_tokens=min(2 * inquiry.budget, 700), on_text=live)
        draft.take(("" if live else reply.text) + ("" if reply.cut else "\n"))
    else:
        inquiry.answer.paragraph(inquiry.sentence("quoted"))
    # Where the model's own words were few or did not pass, the sources speak for themselves.
    if draft.items:
        merits = {passage: merit for excerpt in excerpts for passage, merit in excerpt.merits.items()}
        for passage in sorted(merits, key=merits.__getitem__, reverse=True):
            if len(draft.kept) < draft.items:
                draft.quote(passage)
    else:
        for passage in _left_out(excerpts, draft.used, len(draft.kept)):
            draft.quote(passage)
    # One source's figure is not the last word while another source gives its own.
    for passage in notes if _ASKS_FIGURES.search(request) and not draft.items else ():
        if quantities(passage.text) and all(used.source != passage.source for used in draft.used):
            draft.quote(passage)


def _left_out(excerpts: Sequence[Excerpt], used: Collection[Passage], count: int) -> list[Passage]:
    """The best of what the first `count` sentences did not use. Those from one place keep the source's order."""
    chosen: list[Passage] = []
    for excerpt in excerpts:
        told, passages = excerpt.key in used, excerpt.passages
        if count + len(chosen) < (_FEW if told else _ENOUGH):
            chosen += [p for p in passages[passages.index(excerpt.key) if told else 0 :] if p not in used]

    def place(passage: Passage) -> tuple[int, int]:
        near = (p.source == passage.source and abs(p.index - passage.index) <= _NEAR for p in chosen)
        return list(near).index(True), passage.index

    return sorted(chosen, key=place)


def _items_wanted(request: str) -> int:
    counted = _COUNTED.search(request)
    numbers = find_numbers(counted[1] or counted[2]) if counted else []
    return int(numbers[0].value) if numbers and numbers[0].value <= 10 else 0


class _Draft:
    def __init__(self, inquiry: Inquiry, notes: Sequence[Passage], request: str) -> None:
        self.inquiry, self.notes, self.items = inquiry, notes, _items_wanted(request)
        self.wording = (
            FREE if _ASKS_SIMPLER.search(f"{request} {inquiry.run.options.instructions}") else CLOSE
        )
        self.kept: list[set[str]] = []
        self.used: set[Passage] = set()
        self.dropped = 0
        # Such sentences are translated to be checked, which must wait until the model has finished writing.
        self.crosses_languages = inquiry.language != "en" and any(language_of(p.text) == "en" for p in notes)
        self._pending = ""
        self._in_paragraph = 0
        self._last: Passage | None = None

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
        if len(set(terms(sentence))) < 2 or sentence.endswith(":"):
            return
        support = find_support(sentence, self.notes, self.wording)
        if not support and self.crosses_languages:
            support = find_support(in_english(self.inquiry, sentence), self.notes, FREE)
            support = support if figures_agree(sentence, support) else []
        if not support or self._repeats(sentence):
            self.dropped += 1
            if not support and (meant := closest(sentence, self.notes)):
                self.quote(meant)
        elif not points_back(sentence) or self._runs_on(support[0]):
            self.keep(sentence, support)
        else:  # its "this" or "he" would seem to mean something else here
            self.quote(support[0])

    def _repeats(self, sentence: str) -> bool:
        words = set(terms(sentence))
        return any(len(words & earlier) >= 0.8 * len(words) for earlier in self.kept)

    def _runs_on(self, passage: Passage) -> bool:
        return bool(self._last and not self.items and (passage is self._last or passage.follows(self._last)))

    def quote(self, passage: Passage) -> None:
        is_cut = passage.text.endswith(":") or passage.text.count('"') % 2 or len(passage.terms) < 2
        if is_cut or passage in self.used or self._repeats(passage.text):
            return
        before = next((note for note in self.notes if passage.follows(note)), None)
        if before and points_back(passage.text) and not self.items and not self._runs_on(passage):
            self.quote(before)
            if not self._runs_on(passage):
                return  # what it points back to stands further up, so it would seem to mean something else
        alone = passage.leans_back and not self._runs_on(passage)
        self.keep(passage.standing_alone if alone else passage.text, [passage])

    def keep(self, sentence: str, support: Sequence[Passage]) -> None:
        answer, count = self.inquiry.answer, len(self.kept)
        source, sentence = support[0].source, _LEFTOVER.sub("", sentence)
        if not self._runs_on(support[0]) and (opening := _CONNECTIVE.match(sentence)):
            sentence = opening[1].upper() + sentence[opening.end() :]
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
            breaks = not count or (self._in_paragraph >= 2 and not self._runs_on(support[0]))
            self._in_paragraph = 1 if breaks else self._in_paragraph + 1
            answer.add(text, "\n\n" if breaks else " ")
        self.kept.append(set(terms(sentence)))
        self.used.update(support)
        self._last = support[-1]
