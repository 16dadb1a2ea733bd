"""How likely a short answer is to be right, from what the encoders make of it and its quote."""

import math
import re
from collections.abc import Mapping, Sequence

from question_answering.evidence.passages import Passage, as_text, coverage
from question_answering.evidence.ranking import PLAIN
from question_answering.evidence.verifying import crosses_languages, entailment
from question_answering.evidence.words import asked_terms, is_english, plain, terms
from question_answering.judging import Entailment, Span
from question_answering.run import current_run

VERDICTS = ("yes", "no")
# Log odds for each signal. docs/benchmarks.md says how they were set.
_OF_A_SPAN = {"one": -1.7, "relevance": 2.0, "reader": 0.6, "lead": 1.4}
_PLAINLY_FOLLOWS = 0.85
_OF_A_FINDING = {
    "one": -2.3,
    "relevance": 1.6,
    "follows": 1.4,
    "answers": 1.4,
    "contradicts": -2.5,
    "covered": 1.1,
    "reader": 1.4,
    "copied": 1.1,
    "worked": 2.5,
    "off_topic": -3,
}


def span_in(question: str, text: str) -> Span | None:
    reader = current_run().judges.reader() if is_english(question) and is_english(text) else None
    return reader(_as_printed(question), text) if reader else None


def of_span(question: str, span: Span, support: Sequence[Passage], relevance: float, lead: float) -> float:
    """For the reader's own answer. `lead` is its log odds against its strongest rival."""
    checker, claim = current_run().judges.checker(), as_claim(question, span.text)
    if not checker or checker(as_text(support), claim).follows < _PLAINLY_FOLLOWS:
        return 0.0
    signals = {"relevance": relevance / 8, "reader": math.tanh(span.odds / 6), "lead": math.tanh(lead / 6)}
    return _probability(_OF_A_SPAN, signals)


def of_finding(
    wordings: tuple[str, str],
    sentence: str,
    value: str,
    support: Sequence[Passage],
    relevance: float,
    working: str,
) -> float:
    """For the chat model's. `wordings` are the question as it was asked, and in plain English."""
    span = span_in(wordings[1], as_text(support)) if support and plain(value) not in VERDICTS else None
    agrees = span and not set(terms(span.text)).isdisjoint(terms(value))
    covered = max(coverage(asked_terms(wording), support) for wording in wordings)
    reader = math.tanh((span.odds if agrees else min(span.odds, 0) - 2) / 6) if span else 0.0
    # A denial comes with its grounds, and only those can stand in a quote.
    claims = re.split(", so |; ", sentence)[:2] if plain(value) == "no" else [sentence]
    quoted = f"{as_text(support)}\n{working}".strip()
    judged = max(entailment(quoted, claim) for claim in claims) if sentence else Entailment(0, 0)
    if not judged.follows and crosses_languages(wordings[0], support):
        return 0.0  # the other signals go by a translation, which may be of another question
    # The ranker learnt from the web, and thinks little of a contract's clause or a line of minutes.
    is_own = any(passage.source.private for passage in support)
    # A true sentence may still be about something else, so the answer is also judged with its question.
    claim, checker = as_claim(wordings[1], value), current_run().judges.checker()
    is_copied = sentence == claim  # and so has just been judged
    answers = (
        checker(quoted, claim).follows if span and checker and not (working or is_copied) else judged.follows
    )
    signals = {
        "answers": answers,
        "relevance": min(max(relevance, PLAIN) if is_own else relevance, 8) / 8,
        "follows": judged.follows**2,
        "contradicts": judged.contradicts * (plain(value) != "no"),  # it takes any denial for one
        "covered": covered,
        "reader": reader,
        "off_topic": float(covered < 0.3 and reader <= 0),  # a true sentence, about something else
        "copied": float(is_copied),  # the checker is slow to agree with a bare answer
        "worked": float(bool(working)),
    }
    return _probability(_OF_A_FINDING, signals)


def as_claim(question: str, value: str) -> str:
    """The checker judges a question with its answer about as it would a statement."""
    return f"{_as_printed(question)} {value}."


def _probability(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return 1 / (
        1 + math.exp(-weights["one"] - sum(weights[name] * signal for name, signal in signals.items()))
    )


def _as_printed(question: str) -> str:
    """The encoders learnt from questions with a capital and a question mark, which people leave out."""
    return re.sub(r"\W*$", "?", question[:1].upper() + question[1:], count=1)
