"""The model's text as it arrives. Each sentence is checked against the notes before anyone sees it."""

import re
from collections.abc import Callable, Collection, Sequence

from question_answering.answers.answer import MARK, Answer, as_quoted
from question_answering.evidence.passages import Passage, as_text, coverage, points_back, sentence_ends
from question_answering.evidence.verifying import (
    details_agree,
    entailment,
    find_support,
    has_quick_judge,
    likely_quotes,
)
from question_answering.evidence.words import plain, terms
from question_answering.prompts.research import UNKNOWN

_OPENING = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_LEFTOVER = re.compile(r"^\* |\[(?:\w+ needed|update|[Nn]ote \d+|\w+\?)\]| \(\s*\)|(?<=\.):[\d–,]+(?= |$)")
_MOST_DROPPED = 4
_CLOSE = 0.6  # the share of a fragment's words that its quotes must hold


class Draft:
    """In an explanation, a sentence that fails gives way to the source's own.

    A `free` piece, such as a quiz or a letter, also has lines that state nothing or are no whole sentence. There, a
    line goes only if it has a name or figure of its own or goes against its quote, and otherwise stays uncited.
    """

    def __init__(
        self,
        answer: Answer,
        notes: Sequence[Passage],
        cite: Callable[[Sequence[Passage]], str],
        *,
        free: bool,
        unread: Sequence[Passage] = (),
        quotable: Collection[Passage] = (),
    ) -> None:
        self.answer, self.notes, self.cite, self.free = answer, notes, cite, free
        self.unread = unread  # the rest of the sources, which may back what the model added from memory
        self.quotable = quotable  # those notes that answer well enough to stand in for a sentence
        self.is_live = has_quick_judge(notes)
        self.used: set[Passage] = set()
        self.meant: list[Passage] = []  # what failed sentences seem to have been written from
        self.declined = False
        self.unmatched = 0
        self._kept: dict[str, set[str]] = {}
        self._dropped = self._items = 0
        self._pending, self._gap, self._bullet = "", "\n\n", ""
        self._follows_on = False  # the sentence before this one was kept

    def take(self, piece: str) -> bool:
        """Returns whether the rest is not worth writing."""
        self._pending += piece
        while not self._is_done and (end := self._sentence_end()):
            written, self._pending = self._pending[:end], self._pending[end:]
            self._check(written)
            if written.endswith("\n"):
                self._gap, self._bullet = "\n\n" if self._gap == "\n\n" or not written.strip() else "\n", ""
        return self._is_done

    @property
    def _is_done(self) -> bool:
        return self.declined or self._dropped >= _MOST_DROPPED

    def _sentence_end(self) -> int:
        # A mark that follows the full stop still belongs to its sentence.
        self._pending = re.sub(r"([.!?])((?: ?\[[\d, ]+\])+)", r"\2\1", self._pending)
        line, newline, _ = self._pending.partition("\n")
        ends = (end for end in sentence_ends(line) if end > 4 and line[end : end + 1] not in ("[", ""))
        return next(iter(()) if line.startswith("|") else ends, len(line) + 1 if newline else 0)

    def _check(self, written: str) -> None:
        if self._gap != " " and (opening := _OPENING.match(written)):
            self._bullet, written = opening[0], written[opening.end() :]
        sentence = " ".join(MARK.sub("", written).split())
        claim = sentence.replace("**", "")
        if plain(claim) == UNKNOWN:
            self.declined = not self.used
        elif not claim:
            return
        elif claim.startswith("|") or (self.free and not self._repeats(claim)):
            self._check_freely(sentence, claim)
        elif claim.endswith(":") or claim.startswith("#"):
            if details_agree(claim, self.notes):
                self._keep(sentence)
        elif self._repeats(claim):
            self._drop()
        elif (support := self._support(claim)) and (self._follows_on or not points_back(claim)):
            self._keep(sentence, support)
        else:
            meant = (support or likely_quotes(claim, self.notes))[:2]
            self._drop()
            share = coverage(set(terms(claim)), meant) if meant else 0
            if share >= 0.75 * _CLOSE and meant[0] in self.quotable:
                for passage in (passage for passage in meant if passage in self.quotable):
                    self.quote(passage)
            elif share >= _CLOSE / 2:
                self.meant += meant

    def _check_freely(self, sentence: str, claim: str) -> None:
        is_row, words = claim.startswith("|"), set(terms(claim))
        is_header = is_row and self._gap == "\n\n"
        if is_header or claim.startswith("#") or claim.endswith(":") or not words:
            if details_agree(claim.lower(), self.notes):  # its capitals may be a title's
                self._keep(sentence)
        elif not is_row and len(words) > 3 and not claim.endswith("?") and (support := self._support(claim)):
            self._keep(sentence, support)
        elif not details_agree(claim.lower() if is_row else claim, self.notes):
            self._drop()
        elif claim.endswith("?"):
            self._keep(sentence)
        elif coverage(words, quotes := likely_quotes(claim, self.notes)) < _CLOSE:
            self.unmatched += len(words) > 3 or is_row
            self._keep(sentence)
        elif not is_row and self.is_live and entailment(as_text(quotes), claim).contradicts > 0.9:
            self._drop()
        else:
            self._keep(sentence, quotes)

    def _support(self, claim: str) -> list[Passage]:
        may_look_further = self.is_live and self.unread
        return find_support(claim, self.notes) or (
            find_support(claim, self.unread) if may_look_further else []
        )

    def _repeats(self, sentence: str) -> bool:
        words = set(terms(sentence))
        alike = [earlier for earlier, its in self._kept.items() if len(words & its) >= 0.9 * len(words) > 3]
        # The two halves of a contrast share their words too.
        return any(not self.is_live or entailment(earlier, sentence).contradicts < 0.5 for earlier in alike)

    def _drop(self) -> None:
        self._dropped += 1
        self._follows_on = False

    def quote(self, passage: Passage) -> None:
        is_cut = passage.text.endswith(":") or len(passage.terms) < 2
        if not is_cut and passage not in self.used and not self._repeats(passage.text):
            runs_on = any(passage.follows(earlier) for earlier in self.used)
            self._keep(
                _LEFTOVER.sub("", as_quoted(passage.text if runs_on else passage.standing_alone)),
                [passage],
            )

    def _keep(self, sentence: str, support: Sequence[Passage] = ()) -> None:
        marks = self.cite(support)
        if sentence.startswith("|"):
            text = f"{sentence.rstrip('| ')} {marks} |" if marks else sentence
        else:
            text = f"{sentence} {marks}".rstrip()
        if self._bullet[:1].isdigit():  # a dropped item must leave no hole in the count
            self._items += 1
            self._bullet = f"{self._items}. "
        self.answer.add(self._bullet + text, self._gap)
        self._gap, self._bullet, self._follows_on = " ", "", True
        self._kept[sentence] = set(terms(sentence))
        self.used.update(support)
