"""Reading a short answer out of the evidence. The model can only pick a phrase that stands there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from question_answering.asking import OneOf, Role
from question_answering.evidence.grounding import lacks_subject, on_topic, share_covered, weighted_terms
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import Question, parse
from question_answering.evidence.ranking import as_text, choose
from question_answering.evidence.spans import candidates
from question_answering.evidence.words import mentions, terms
from question_answering.strategies.inquiry import Inquiry

UNKNOWN = "unknown"
_MARGIN = 5.0
_SURE, _CREDIBLE = 0.25, 0.15
_REWORDED = 0.38  # a source may use other words than the question: then a very confident model is believed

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


def select(inquiry: Inquiry, question: str, tokens: int, seen: Collection[Passage] = ()) -> list[Passage]:
    """The passages to read. Where two things are set side by side, each gets half of the room."""
    subjects = parse(question).subjects
    chosen: list[Passage] = []
    for side in [question.replace(other, "") for other in subjects[::-1]] or [question]:
        ranked = [entry for entry in on_topic(side, inquiry.rank(side)) if entry.passage not in seen]
        chosen += choose(ranked, tokens // (len(subjects) or 1), margin=_MARGIN / (len(subjects) or 1))
    return list(dict.fromkeys(chosen))


def read(
    inquiry: Inquiry, question: str, passages: Sequence[Passage], after: Reading | None = None
) -> Reading:
    """What was read for `after` stays in front of the new passages, so the model reads only those."""
    # A tool that is no search was asked about this very request, in whatever words it replies.
    searched = inquiry.addressed.isdisjoint(passage.source for passage in passages)
    if not passages or (searched and lacks_subject(question, inquiry.evidence.sources)):
        return Reading(question, None)
    inquiry.seen(passages)
    text = "\n".join(filter(None, [after.text if after else "", as_text(passages)]))
    shown = (*(after.shown if after else ()), *passages)
    parsed = parse(question)
    shape = OneOf((*_phrases(parsed, shown), UNKNOWN))
    # Naming the kind of answer first keeps a small model from giving a person when asked for a place.
    lead = f"{parsed.focus[0].upper()}{parsed.focus[1:]}: "
    reply = inquiry.model.ask(READER, f"{text}\nQuestion: {question}", shape, max_tokens=120, lead=lead)
    if reply.text == UNKNOWN:
        return Reading(question, None, shown=shown, text=text)
    support = _support(parsed, reply.text, shown)
    wordings = [question, inquiry.translation or question]
    covered = max(share_covered(wording, support) for wording in wordings)
    trust = max(covered, _REWORDED) ** 2 * (reply.confidence or 1.0) if searched else 1.0
    return Reading(question, reply.text, support, trust, shown, text)


def read_on(inquiry: Inquiry, before: Reading) -> Reading:
    """A second look, with the best passages that the first did not have."""
    new = select(
        inquiry, before.question, inquiry.budget * 2 // 3 if before.shown else inquiry.budget, before.shown
    )
    return read(inquiry, before.question, new, before) if new else before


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
    holder = holders[0]
    weights = weighted_terms(question.text)
    missing = weights.keys() - holder.terms - set(terms(holder.source.title))
    gains = {p: sum(weights[word] for word in missing & {*p.terms, *terms(p.source.title)}) for p in passages}
    link = max(gains, key=gains.__getitem__)
    return (link, holder) if gains[link] >= 2 else (holder,)
