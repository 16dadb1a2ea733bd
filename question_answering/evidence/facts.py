"""A short answer read out of the evidence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from question_answering.asking import Lines
from question_answering.evidence.confidence import VERDICTS, as_claim, of_finding, of_span, span_in
from question_answering.evidence.passages import Passage, as_text, passages_of
from question_answering.evidence.ranking import PLAIN, RELEVANT, Ranked, choose, passages_in, reading_budget
from question_answering.evidence.verifying import (
    crosses_languages,
    figures_agree,
    likely_quotes,
)
from question_answering.evidence.words import asked_terms, is_english, mentions, names, plain, terms
from question_answering.prompts.research import FOREIGN_SPOTTER, NOT_SAID, READER, SPOTTER, UNKNOWN, asking
from question_answering.request import Form
from question_answering.run import current_run

SURE = 0.5
SENTENCE, VALUE = r"[^\n]{1,300}", r"[^\n\]]{1,120}"
_MARGIN = 4.0
_LEAST_RELEVANCE, _CLOSE, _READ = 2.0, 3.0, 3  # which excerpts an answer may be spotted in
_FEW_WORDS = Lines((r"[^\n]{1,90}",))
_LEAST_LEAD = 4.0
_PHRASE_WORDS = 12
_SPOTTED = 0.65  # about how often an answer that no encoder can check was right


@dataclass(frozen=True, slots=True)
class Fact:
    value: str
    sentence: str  # the value, as an answer to the question
    support: tuple[Passage, ...]
    confidence: float

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE


def extract(question: str, ranked: Sequence[Ranked]) -> Fact | None:
    """The reader's answer to an English question, where the encoders are sure of it."""
    found = []
    for excerpt, score in _best(ranked, _LEAST_RELEVANCE):
        if (span := span_in(question, as_text(excerpt.passages))) and (
            holder := next((p for p in excerpt.passages if _holds(p, span.text)), None)
        ):
            found.append((span.odds + score, span, score, holder))
    if not found:
        return None
    strength, span, score, holder = max(found, key=lambda candidate: candidate[0])
    words = set(terms(span.text))
    if span.odds < -2 or words <= set(terms(question)):
        return None
    rival = max((other for other, its, *_ in found if words.isdisjoint(terms(its.text))), default=-math.inf)
    if strength - rival < _LEAST_LEAD:  # the encoders cannot tell who did a thing from who planned it
        return None
    support = _with_antecedent(holder)
    fact = Fact(span.text, holder.text, support, of_span(question, span, support, score, strength - rival))
    return fact if fact.is_sure else None


def spot(question: str, ranked: Sequence[Ranked], english: str = "") -> Fact | list[Ranked] | None:
    """The chat model's answer, as a few words that it copies from text in the question's own language.

    Where a few words cannot hold it, this gives what was read, for prose to be written from.
    """
    run = current_run()
    is_checked = run.language == "en" and bool(run.judges.checker())
    readable = [
        e
        for e in _best(ranked, RELEVANT if is_checked else _LEAST_RELEVANCE)
        if is_english(e.excerpt.text) == is_checked
    ]
    if not (shown := choose(readable, reading_budget())):
        return None
    prompt = f"{as_text(passages_in(shown))}\nQuestion: {question}"
    value = run.model.ask(SPOTTER if is_checked else FOREIGN_SPOTTER, prompt, _FEW_WORDS, max_tokens=280).text
    value = re.sub(r"(?<=\S) ?\([^()]*\)?$", "", value.strip(' ."'))
    if len(value.split()) > _PHRASE_WORDS:
        return shown
    held = [
        (entry, passage)
        for entry in shown
        for passage in entry.excerpt.passages
        if _holds(passage, value, any_order=True)
    ]
    if not held or mentions(question, value):
        return None
    asked = asked_terms(question)
    entry, holder = max(held, key=lambda found: len(found[1].terms & asked) + found[0].score / 4)
    support, confidence = _with_antecedent(holder), _SPOTTED
    if is_checked:
        claim = as_claim(english or question, value)
        confidence = of_finding((question, english or question), claim, value, support, entry.score, "")
    return Fact(value, holder.text, support, confidence) if confidence >= SURE else None


def worth_reading(ranked: Sequence[Ranked], tokens: int, seen: Sequence[Passage] = ()) -> list[Ranked]:
    return choose(ranked, tokens, margin=_MARGIN, seen=seen)


def read(question: str, shown: Sequence[Ranked], worked: Sequence[str] = ()) -> Fact | None:
    """Have the chat model answer from these excerpts, and from lines that code has worked out."""
    if not shown and not worked:
        return None
    run = current_run()
    prompt = asking([as_text(passages_in(shown)), *worked], question, run.language, run.options.instructions)
    reply = run.model.ask(READER, prompt, Lines((SENTENCE, f"Answer: {VALUE}"), 2), max_tokens=400).text
    sentence, _, value = reply.partition("\nAnswer: ")
    return weigh(question, sentence, value, shown, worked)


def weigh(
    question: str,
    sentence: str,
    value: str,
    shown: Sequence[Ranked],
    worked: Sequence[str] = (),
    english: str = "",
) -> Fact | None:
    """What the model answered, with its quotes. None if it gave no answer, or one that the evidence lacks.

    `english` is the question in plain English, if it has been reworded.
    """
    value, passages, working = value.strip(' ."'), passages_in(shown), "\n".join(worked)
    value = next((verdict for verdict in VERDICTS if value.lower().startswith(f"{verdict}, ")), value)
    if plain(value) in (UNKNOWN, "") or sentence == NOT_SAID or not (passages or worked):
        return None
    text = f"{as_text(passages)}\n{working}"
    is_verdict, translated = plain(value) in VERDICTS, crosses_languages(sentence, passages)
    words, known = set(terms(value)), set(terms(text))
    request = current_run().request
    known.update(terms(question) if request and request.form is Form.VERDICT else ())  # "not in autumn"
    held = len(words & known) >= 0.6 * len(words) and known.issuperset(terms(" ".join(names(value))))
    if not (is_verdict or (figures_agree(value, text) and (held or translated))):
        return None
    if not figures_agree(sentence, f"{text}\n{question}"):
        sentence = ""
    support = [p for p in passages if p.text == sentence][:1] or likely_quotes(
        f"{sentence} {working}" if worked else sentence or f"{question} {value}", passages
    )
    if not is_verdict and not any(mentions(quote.text, value) for quote in support):
        support = likely_quotes(question, [p for p in passages if mentions(p.text, value)])[:1] + support
    quoted = [entry.score for entry in shown if not set(support).isdisjoint(entry.excerpt.passages)]
    confidence = of_finding(
        (question, english or question), sentence, value, support, max(quoted, default=PLAIN), working
    )
    return Fact(value, sentence, tuple(support[:3]), confidence)


def _best(ranked: Sequence[Ranked], least: float) -> list[Ranked]:
    return [entry for entry in ranked[:_READ] if entry.score >= max(least, ranked[0].score - _CLOSE)]


def _holds(passage: Passage, value: str, *, any_order: bool = False) -> bool:
    if any_order and value.isascii() and len(words := set(terms(value))) > 1 and words <= passage.terms:
        return True
    return mentions(passage.text, value) if value.isascii() else value in passage.text


def _with_antecedent(passage: Passage) -> tuple[Passage, ...]:
    before = passages_of(passage.source)[passage.index - 1]
    return (before, passage) if passage.leans_back and passage.follows(before) else (passage,)
