"""A short answer read out of the evidence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from question_answering.asking import Lines
from question_answering.evidence.confidence import VERDICTS, of_finding, of_span, span_in
from question_answering.evidence.passages import Excerpt, Passage, as_text, passages_of
from question_answering.evidence.ranking import PLAIN, Ranked, choose, passages_in, reading_budget
from question_answering.evidence.verifying import (
    crosses_languages,
    figures_agree,
    likely_quotes,
)
from question_answering.evidence.words import is_english, mentions, names, plain, terms
from question_answering.prompts.research import NOT_SAID, READER, SPOTTER, UNKNOWN, asking
from question_answering.request import Form
from question_answering.run import current_run

SURE = 0.5
SENTENCE, VALUE = r"[^\n]{1,300}", r"[^\n\]]{1,120}"
_MARGIN = 5.0
_LEAST_RELEVANCE, _CLOSE, _READ = 2.0, 3.0, 3  # which excerpts an answer may be spotted in
_FEW_WORDS = Lines((r"[^\n]{1,60}",))
_SPOTTED = 0.8  # about how often such an answer was right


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
    for excerpt, score in _best(ranked):
        if (span := span_in(question, excerpt.in_context)) and (holder := _holder(excerpt, span.text)):
            found.append((span.odds + score / 2, span, score, holder))
    if not found:
        return None
    strength, span, score, holder = max(found, key=lambda candidate: candidate[0])
    words = set(terms(span.text))
    if span.odds < -2 or words <= set(terms(question)):
        return None
    rival = max((other for other, its, *_ in found if words.isdisjoint(terms(its.text))), default=-math.inf)
    support = _with_antecedent(holder)
    fact = Fact(span.text, holder.text, support, of_span(question, span, support, score, strength - rival))
    return fact if fact.is_sure else None


def spot(question: str, ranked: Sequence[Ranked]) -> Fact | None:
    """The same in the reader's place, where question and text share another language."""
    shown = choose([entry for entry in _best(ranked) if not is_english(entry.excerpt.text)], reading_budget())
    if not shown:
        return None
    prompt = f"{as_text(passages_in(shown))}\nQuestion: {question}"
    value = current_run().model.ask(SPOTTER, prompt, _FEW_WORDS, max_tokens=190).text.strip(' ."')
    value = re.sub(r"(?<=\S) ?\([^()]*\)?$", "", value)
    holder = next((found for entry in shown if (found := _holder(entry.excerpt, value))), None)
    if not holder or mentions(question, value):
        return None
    return Fact(value, holder.text, _with_antecedent(holder), _SPOTTED)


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


def _best(ranked: Sequence[Ranked]) -> list[Ranked]:
    return [
        entry for entry in ranked[:_READ] if entry.score >= max(_LEAST_RELEVANCE, ranked[0].score - _CLOSE)
    ]


def _holder(excerpt: Excerpt, value: str) -> Passage | None:
    return next((passage for passage in excerpt.passages if value and value in passage.text), None)


def _with_antecedent(passage: Passage) -> tuple[Passage, ...]:
    before = passages_of(passage.source)[passage.index - 1]
    return (before, passage) if passage.leans_back and passage.follows(before) else (passage,)
