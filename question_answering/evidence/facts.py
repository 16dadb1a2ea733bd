"""A short answer read out of the evidence, and how far it can be trusted."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from question_answering.asking import Lines
from question_answering.evidence.passages import Passage, as_text, coverage, passages_of
from question_answering.evidence.ranking import PLAIN, Ranked, choose, passages_in
from question_answering.evidence.verifying import (
    crosses_languages,
    entailment,
    figures_agree,
    likely_quotes,
)
from question_answering.evidence.words import asked_terms, is_english, mentions, names, plain, terms
from question_answering.judging import Span
from question_answering.prompts.research import NOT_SAID, READER, UNKNOWN, asking
from question_answering.run import current_run

SURE = 0.5
SENTENCE, VALUE = r"[^\n]{1,300}", r"[^\n\]]{1,120}"
VERDICTS = ("yes", "no")
_CLEAR_SPAN, BEYOND_DOUBT = 5.0, 8.0  # the reader's log odds
_MARGIN = 5.0
# Log odds for each signal, set on about 50 tuning answers.
_WEIGHTS = {
    "one": -1.95,
    "relevance": 1.6,
    "follows": 2.4,
    "covered": 1.1,
    "reader": 1.4,
    "worked": 2.5,
    "off_topic": -3,
}


@dataclass(frozen=True, slots=True)
class Fact:
    value: str
    sentence: str  # the value, as an answer to the question
    support: tuple[Passage, ...]
    confidence: float

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE


def extract(question: str, ranked: Sequence[Ranked], least: float = _CLEAR_SPAN) -> Fact | None:
    """The answer without the chat model, where the ranker and the reader are both sure of it."""
    for entry in ranked[:2]:
        if entry.score >= max(PLAIN, ranked[0].score - 1) and (
            span := _span(question, entry.excerpt.in_context)
        ):
            holder = next((p for p in entry.excerpt.passages if span.text and span.text in p.text), None)
            if holder and span.odds >= least:
                return Fact(span.text, holder.text, _with_antecedent(holder), 0.9)
    return None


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
    question: str, sentence: str, value: str, shown: Sequence[Ranked], worked: Sequence[str] = ()
) -> Fact | None:
    """What the model answered, with its quotes. None if it gave no answer, or one that the evidence lacks."""
    value, passages, working = value.strip(' ."'), passages_in(shown), "\n".join(worked)
    if plain(value) in (UNKNOWN, "") or sentence == NOT_SAID or not (passages or worked):
        return None
    text = f"{as_text(passages)}\n{working}"
    is_verdict, translated = plain(value) in VERDICTS, crosses_languages(sentence, passages)
    words, known = set(terms(value)), set(terms(text))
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
    signals = _signals(question, sentence, value, support, shown, working)
    odds = sum(_WEIGHTS[name] * signal for name, signal in signals.items())
    return Fact(value, sentence, tuple(support[:3]), 1 / (1 + math.exp(-odds)))


def _signals(
    question: str,
    sentence: str,
    value: str,
    support: Sequence[Passage],
    shown: Sequence[Ranked],
    working: str,
) -> dict[str, float]:
    request = current_run().request
    english = request.english if request and request.question == question else ""
    quoted = [entry for entry in shown if not set(support).isdisjoint(entry.excerpt.passages)]
    span = _span(question, as_text(support)) if support and plain(value) not in VERDICTS else None
    agrees = span and not set(terms(span.text)).isdisjoint(terms(value))
    covered = max(coverage(asked_terms(wording), support) for wording in (question, english or question))
    reader = math.tanh((span.odds if agrees else min(span.odds, 0) - 2) / 6) if span else 0.0
    return {
        "one": 1.0,
        "relevance": min(max((entry.score for entry in quoted), default=PLAIN), 8) / 8,
        "follows": entailment(f"{as_text(support)}\n{working}".strip(), sentence).follows ** 2
        if sentence
        else 0,
        "covered": covered,
        "reader": reader,
        "off_topic": float(covered < 0.3 and reader <= 0),  # a true sentence, about something else
        "worked": float(bool(working)),
    }


def _span(question: str, text: str) -> Span | None:
    run = current_run()
    reader = run.judges.reader() if run.language == "en" and is_english(text) else None
    # It was trained on questions as they are printed, and people type them without capital or question mark.
    return (
        reader(re.sub(r"\W*$", "?", question[:1].upper() + question[1:], count=1), text) if reader else None
    )


def _with_antecedent(passage: Passage) -> tuple[Passage, ...]:
    before = passages_of(passage.source)[passage.index - 1]
    return (before, passage) if passage.leans_back and passage.follows(before) else (passage,)
