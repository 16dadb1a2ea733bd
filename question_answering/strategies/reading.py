"""Reading a short answer out of the evidence. The model can only pick a phrase that stands there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from question_answering.asking import OneOf, Role
from question_answering.evidence.grounding import (
    are_linked,
    lacks_subject,
    share_covered,
    weighted_terms,
)
from question_answering.evidence.guessing import CONSIDERED
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import Question, parse
from question_answering.evidence.ranking import as_text
from question_answering.evidence.spans import Span
from question_answering.evidence.words import mentions, terms
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.selecting import guessed, select

UNKNOWN = "unknown"
_SWAY = 0.6  # of the guess from the wording, against 1 for the model
_LEAST_SHARE, _UNKNOWN_SHARE = 1e-4, 0.01
_SURE, _CREDIBLE = 0.24, 0.18

READER = Role(
    "reader",
    f"Answer the question with a short phrase from the text. If the text does not say, reply {UNKNOWN}.",
    (
        (
            "The Glass Orchard is a 1987 novel by Nora Quill.\n"
            "Nora Quill (born 3 May 1941) is a Canadian writer. She grew up in Halifax and lives in Lyon.\n"
            "Question: In which city did the author of The Glass Orchard grow up?",
            "City: Halifax",
        ),
        (
            "Lake Orin lies in Finland.\nLake Sabe is a reservoir in Chile.\n"
            "Question: Are Lake Orin and Lake Sabe in the same country?",
            "Answer: no",
        ),
        (
            "Harbor Lights is a sitcom starring Dale Munro and Ivy Chen.\n"
            "Ivy Chen is an actress and former figure skater who won a bronze medal in 1998.\n"
            "Question: Which star of Harbor Lights was once a figure skater?",
            "Star: Ivy Chen",
        ),
        (
            "Tomas Berg is a Swedish painter and poet.\nLena Ruiz was a Mexican poet.\n"
            "Question: Are Tomas Berg and Lena Ruiz both poets?",
            "Answer: yes",
        ),
        (
            "Redfield Rovers play their home games at Mill Park.\n"
            "Mill Park is a football stadium that opened in 1962 and holds 8,400 people.\n"
            "Question: What kind of venue is the home of Redfield Rovers?",
            "Kind of venue: football stadium",
        ),
        (
            "Port Ansel is the main base of the Coastal Fleet.\n"
            "The Coastal Fleet is a branch of the Norland Defence Service, which was formed in 1921.\n"
            "Question: Port Ansel is the base of a branch of what service?",
            "Service: Norland Defence Service",
        ),
        (
            "Omar Diaz is a Spanish novelist, screenwriter and critic.\n"
            "June Park is an American actress and screenwriter.\n"
            "Question: What profession do Omar Diaz and June Park share?",
            "Profession: screenwriter",
        ),
        (
            '"Blue Hour" is a song written by Carl Weiss and recorded by Mina Roth in 1974.\n'
            "Mina Roth is a German singer who was married to the drummer Leo Hart and toured with Sam Ode.\n"
            'Question: Who was the husband of the singer who recorded "Blue Hour"?',
            "Person: Leo Hart",
        ),
    ),
)


@dataclass(frozen=True, slots=True)
class Reading:
    question: str
    value: str | None  # None: the evidence does not say
    support: tuple[Passage, ...] = ()  # what the value rests on, in the order of the argument
    trust: float = 0.0  # from the model's confidence, and from how much of the question the support covers
    shown: tuple[Passage, ...] = ()
    text: str = ""  # `shown`, as the model read it

    @property
    def is_sure(self) -> bool:
        """No more time need be spent on it."""
        return self.trust >= _SURE

    @property
    def is_credible(self) -> bool:
        """It may be given as the answer."""
        return self.trust >= _CREDIBLE


def read(
    inquiry: Inquiry, question: str, passages: Sequence[Passage], after: Reading | None = None
) -> Reading:
    """What was read for `after` stays in front of the new passages, so the model reads only those."""
    # A tool that is no search was asked about this very request, in whatever words it replies.
    searched = inquiry.addressed.isdisjoint(passage.source for passage in passages)
    if not passages or (searched and lacks_subject(question, inquiry.evidence.sources)):
        return Reading(question, None)
    inquiry.toolbox.guard.read(passages)
    text = "\n".join(filter(None, [after.text if after else "", as_text(passages)]))
    shown = (*(after.shown if after else ()), *passages)
    parsed = parse(question)
    everywhere = {} if parsed.form in ("yes_no", "choice") else guessed(inquiry, question, shown)[1]
    shares = {span: share for span, share in everywhere.items() if span.passage in shown}
    shape = _options(parsed, shares)
    # Naming the kind of answer first keeps a small model from giving a person when asked for a place.
    lead = f"{parsed.focus[0].upper()}{parsed.focus[1:]}: "
    reply = inquiry.model.ask(READER, f"{text}\nQuestion: {question}", shape, max_tokens=120, lead=lead)
    if reply.text == UNKNOWN:
        return Reading(question, None, shown=shown, text=text)
    holder = max((span for span in shares if span.text == reply.text), key=shares.__getitem__, default=None)
    support = _support(parsed, holder.passage, inquiry) if holder else _about_subjects(parsed, shown)
    wordings = [question, inquiry.translation or question]
    covered = max(share_covered(wording, support) for wording in wordings)
    trust = covered**2 * math.sqrt(reply.confidence or 1.0) if searched else 1.0
    return Reading(question, reply.text, support, trust, shown, text)


def read_on(inquiry: Inquiry, before: Reading) -> Reading:
    """A second look, with the best passages that the first did not have."""
    new = select(
        inquiry, before.question, inquiry.budget * 2 // 3 if before.shown else inquiry.budget, before.shown
    )
    return read(inquiry, before.question, new, before) if new else before


def _options(question: Question, shares: Mapping[Span, float]) -> OneOf:
    if question.form in ("yes_no", "choice"):
        return OneOf((*(question.subjects if question.form == "choice" else ("yes", "no")), UNKNOWN))
    phrases = dict.fromkeys([*(span.text for span in shares), UNKNOWN], _LEAST_SHARE)
    for span, share in shares.items():
        phrases[span.text] += share
    phrases[UNKNOWN] = _UNKNOWN_SHARE
    return OneOf(tuple(phrases), tuple(_SWAY * math.log(share) for share in phrases.values()))


def _about_subjects(question: Question, passages: Sequence[Passage]) -> tuple[Passage, ...]:
    about = [
        next((p for p in passages if mentions(f"{p.source.title} {p.text}", subject)), passages[0])
        for subject in question.subjects
    ]
    return tuple(dict.fromkeys(about or passages[:2]))


def _support(question: Question, holder: Passage, inquiry: Inquiry) -> tuple[Passage, ...]:
    """Another passage is quoted too if it holds parts of the question that the answer's own lacks."""
    weights = weighted_terms(question.text)
    missing = weights.keys() - holder.terms - set(terms(holder.source.title))
    gains = {
        passage: sum(weights[word] for word in missing & {*passage.terms, *terms(passage.source.title)})
        for entry in inquiry.rank(question.text)[:CONSIDERED]
        if are_linked(passage := entry.passage, holder)
    }
    link = max(gains, key=gains.__getitem__, default=holder)
    return (link, holder) if gains.get(link, 0) >= 2 else (holder,)
