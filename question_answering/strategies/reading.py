"""Reading a short answer out of the evidence. The model can only pick a phrase that stands there."""

from collections.abc import Sequence
from dataclasses import dataclass

from question_answering.asking import OneOf, Role
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import Question, parse
from question_answering.evidence.ranking import as_text, choose
from question_answering.evidence.spans import candidates
from question_answering.evidence.words import mentions, terms
from question_answering.strategies.inquiry import Inquiry

UNKNOWN = "unknown"
_MARGIN = 5.0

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
    ),
)


@dataclass(frozen=True, slots=True)
class Reading:
    question: str
    value: str | None  # None: the evidence does not say
    support: tuple[Passage, ...] = ()  # what the value rests on, in the order of the argument
    shown: tuple[Passage, ...] = ()
    confidence: float | None = None
    text: str = ""  # `shown`, as the model read it


def select(inquiry: Inquiry, question: str, tokens: int) -> list[Passage]:
    """Where two things are set side by side, each gets half of the room."""
    subjects = parse(question).subjects
    if not subjects:
        return choose(inquiry.rank(question), tokens, margin=_MARGIN)
    halves = [
        choose(inquiry.rank(question.replace(other, "")), tokens // 2, margin=_MARGIN / 2)
        for other in subjects[::-1]
    ]
    return list(dict.fromkeys(halves[0] + halves[1]))


def read(
    inquiry: Inquiry, question: str, passages: Sequence[Passage], after: Reading | None = None
) -> Reading:
    """What was read for `after` stays in front of the new passages, so the model reads only those."""
    if not passages:
        return Reading(question, None)
    inquiry.seen(passages)
    text = "\n".join(filter(None, [after.text if after else "", as_text(passages)]))
    passages = [*passages, *(after.shown if after else ())]
    parsed = parse(question)
    phrases = _phrases(parsed, passages)
    prompt = f"{text}\nQuestion: {question}"
    # Naming the kind of answer first keeps a small model from giving a person when asked for a place.
    lead = f"{parsed.focus[0].upper()}{parsed.focus[1:]}: "
    reply = inquiry.model.ask(READER, prompt, OneOf((*phrases, UNKNOWN)), max_tokens=120, lead=lead)
    if reply.text == UNKNOWN:
        return Reading(question, None, (), tuple(passages), reply.confidence, text)
    support = _support(parsed, reply.text, passages)
    return Reading(question, reply.text, support, tuple(passages), reply.confidence, text)


def _phrases(question: Question, passages: Sequence[Passage]) -> tuple[str, ...]:
    if question.form == "yes_no":
        return "yes", "no"
    if question.form == "choice":
        return question.subjects
    return tuple(candidates(question, passages))


def _support(question: Question, value: str, passages: Sequence[Passage]) -> tuple[Passage, ...]:
    if question.form in ("yes_no", "choice"):
        about = [
            next((p for p in passages if mentions(f"{p.source.title} {p.text}", subject)), passages[0])
            for subject in question.subjects
        ]
        return tuple(dict.fromkeys(about or passages[:2]))
    holders = [p for p in passages if value in p.text] or [p for p in passages if value in p.source.title]
    # Another passage is quoted too if it holds parts of the question that this one lacks.
    missing = set(terms(question.text)) - holders[0].terms - set(terms(holders[0].source.title))
    link = max(passages, key=lambda p: len(missing & p.terms))
    return (link, holders[0]) if len(missing & link.terms) >= 2 else (holders[0],)
