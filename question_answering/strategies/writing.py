"""Paragraphs from the evidence. Each sentence is checked against its quote before anyone sees it."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from question_answering.asking import Role
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.passages import Passage, sentence_ends
from question_answering.evidence.ranking import Ranked, as_text, choose
from question_answering.evidence.stretches import best_stretches, most_telling
from question_answering.evidence.support import figures_agree, find_support, quantities
from question_answering.evidence.words import keywords, language_of, names, terms, tokens_in
from question_answering.strategies.answer import MARK, without_marks
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.rewriting import in_english
from question_answering.strategies.wording import LANGUAGE_NAMES

_SENTENCES_A_PARAGRAPH, _LEAST_SENTENCES = 3, 4
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*")
_COUNTED = re.compile(
    r"\b(\d+|two|three|four|five) (?:\w+ )?(?:reasons|causes|ways|examples|points|factors|facts)\b|(\d)\s?가지"
)
_SIDES = re.compile(
    r"(?i)\b(?:compare|differences? between) ((?:\S+ ){0,7}?\S+) (?:and|with|to) ([^.?,]{2,80})(?:[.?,]|$)"
)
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


def notes_for(
    inquiry: Inquiry, request: str, tokens: int, used: Collection[Passage] = (), aspect: str = ""
) -> list[Passage]:
    """The passages to write from, best first. Each thing that the request asks gets its share of the room."""
    passages = inquiry.evidence.passages
    asked = inquiry.addressed
    addressed = [passage for passage in passages if passage.source in asked and passage not in used]
    if addressed and sum(tokens_in(passage.text) for passage in addressed) <= tokens:
        return addressed
    topic = set(terms(request.removesuffix(aspect)))
    aspect = " ".join(word for word in keywords(aspect) if not topic.issuperset(terms(word)))
    notes: list[Passage] = []
    parts = _parts(request, inquiry.translation if request == inquiry.question else "")
    for part in parts:
        notes += best_stretches(part, passages, tokens // len(parts), {*used, *notes}, aspect)
    # "Sum this page up" has no word in common with the page.
    return notes or choose([Ranked(passage, 0, {}) for passage in addressed], tokens)


def _parts(request: str, translation: str) -> list[str]:
    if translation:
        return [translation, request]
    if sides := _SIDES.search(request):
        one, other = sides.groups()
        shared = (
            other.partition(" ")[2] if " " not in one and one.islower() else ""
        )  # "static and kinetic friction"
        return [request, f"{one} {shared}".strip(), other]
    first, *more = re.split(r",? and (?=(?:why|how|what|when|where|who)\b)", request, maxsplit=1)
    # The second part may say only "they".
    return [first, *(" ".join([part, *(names(first) or keywords(first))]) for part in more)]


def _in_runs(notes: Sequence[Passage]) -> str:
    """One line for each run of sentences, the best first: a writer starts from the top."""
    runs = groupby(enumerate(notes), lambda item: (item[1].source, item[1].index - item[0]))
    return "\n".join(as_text([passage for _, passage in run]) for _, run in runs)


def write(inquiry: Inquiry, request: str, notes: Sequence[Passage]) -> bool:
    """Add cited paragraphs to the answer. Returns whether there was anything to say."""
    if not notes:
        return False
    draft = _Draft(inquiry, notes, _items_wanted(request))
    if inquiry.can_write:
        inquiry.seen(notes)
        lines = [without_marks(_in_runs(notes)), f"Request: {request}"]
        if inquiry.language != "en":
            lines.append(f"Write in {LANGUAGE_NAMES[inquiry.language]}.")
        prompt = "\n".join([*lines, inquiry.run.options.instructions]).strip()
        live = None if draft.crosses_languages else draft.take
        reply = inquiry.model.ask(WRITER, prompt, max_tokens=min(2 * inquiry.budget, 700), on_text=live)
        draft.take(("" if live else reply.text) + ("" if reply.cut else "\n"))
    else:
        inquiry.answer.paragraph(inquiry.sentence("quoted"))
    # Where the model's own words were few or did not pass, the sources speak for themselves.
    for passage in most_telling(
        request, notes, draft.used, (draft.items or _LEAST_SENTENCES) - len(draft.kept)
    ):
        draft.quote(passage)
    # One source's figure is not the last word while another source gives its own.
    for passage in notes if _ASKS_FIGURES.search(request) and not draft.items else ():
        if quantities(passage.text) and all(used.source != passage.source for used in draft.used):
            draft.quote(passage)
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
        self._last: Passage | None = None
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

    def quote(self, passage: Passage) -> None:
        runs_on = self._last and passage.follows(self._last) and not self.items
        self.keep(passage.standing_alone if passage.leans_back and not runs_on else passage.text, [passage])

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
        self._last = support[-1]
