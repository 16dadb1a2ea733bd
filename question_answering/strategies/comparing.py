"""Comparisons are made in code: a small model can read two dates and still pick the wrong one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from question_answering.evidence.numbers import find_dates, find_numbers
from question_answering.evidence.questions import ROLE, Question
from question_answering.evidence.support import quantities
from question_answering.evidence.words import keywords, plain
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import Reading

# Only as the point of the question: not "last longer", "the last census" or "first-class".
_AT_END = r"(?=\W*(?:or\b|between\b|in (?:our|history|time)|$|,))"
_EARLIER = rf"\b(?:earlier|earliest|older|oldest|sooner|(?:first|before){_AT_END})\b"
_LATER = (
    rf"\b(?:later|younger|youngest|newer|newest|(?:more|most) recent(?:ly)?|(?:last|latest|after){_AT_END})\b"
)
_SIZES = {
    "taller": "tall", "tallest": "tall", "higher": "high", "highest": "high", "longer": "long", "longest": "long",
    "larger": "large", "largest": "large", "bigger": "big", "biggest": "big", "deeper": "deep", "deepest": "deep",
}  # fmt: skip
_MORE = rf"\b(?:more|most|greater|{'|'.join(_SIZES)})\b"
_LESS = r"\b(?:fewer|fewest|less|least|smaller|smallest|shorter|shortest|lower|lowest)\b"
_SAME_PLACE = (
    ("america", "united states", "united states of america", "us", "u s", "usa"),
    ("britain", "british", "united kingdom", "uk", "great britain"),
    ("france", "french"),
)
_ENDINGS = ("ian", "ese", "ish", "an", "n", "a", "e", "i", "y")
_DEED = re.compile(
    r"(?:who|which \w+) ((?!was|is |were|came|ha[sd])(?:\w+ed|won|got|became|made|went) (?!in |out |up )(?:\S+ ){1,5}?)"
    r"(?:first|earlier|later|last)\W"
)
_QUALIFIED = re.compile(r"\d|\b(?:per|density|growth|rate|season)\b")
_SINGULAR = {"Are": "Is", "Were": "Was", "Do": "Does", "Have": "Has"}
_THROUGH = re.compile(rf"\b(?:whose|(?:has|have|had) (?:the|an?)) (?:\w+ )?({ROLE})s?\b|\b({ROLE})s? of\b")


@dataclass(frozen=True, slots=True)
class Comparison:
    subjects: tuple[str, ...]
    rest: str  # the question without its subjects
    by: str  # "date", "years" between them, "number", "sameness", or "both": something must be true of each
    lowest: bool = False  # or, for sameness: the question asks whether they differ
    closed: bool = False  # it asks whether the first one wins, not which one does

    @property
    def through(self) -> str | None:
        """Whom it is really about, if not the subjects themselves: their authors, say."""
        found = _THROUGH.search(self.rest)
        return found and (found[1] or found[2])

    def question_about(self, subject: str) -> str | None:
        """The one fact that is needed about each, where the wording gives it away."""
        if self.by == "both":
            verb, _, claim = self.rest.partition(" ")
            return f"{_SINGULAR.get(verb, verb)} {subject} {claim}"
        subject = f"the {self.through} of {subject}" if self.through else subject
        if self.by == "sameness":
            shared = re.search(r"\b(?:same|different) (\w+(?: of \w+| \w+(?=\W*$))?)", self.rest)
            return (
                f"What is the {shared[1]} of {subject}?" if shared and not shared[1].endswith("s") else None
            )
        if self.by in ("date", "years"):
            if re.search(r"\b(?:died?|death)\b", self.rest):
                return f"When did {subject} die?"
            if "born" in self.rest or (
                re.search("older|oldest|young", self.rest)
                and (self.through or re.search("who|years", self.rest))
            ):
                return f"When was {subject} born?"
            if (deed := _DEED.match(self.rest)) and not self.through:
                return f"When did {subject} {deed[1].strip()}?"
            event = re.search(
                r"\b((?!occurred|happened)\w{3,}ed|built|made|held|written|fought)\b", self.rest
            )
            return f"When was {subject} {event[1]}?" if event else f"When does {subject} date from?"
        if _QUALIFIED.search(self.rest):
            return None  # the totals would answer another question
        if counted := re.search(
            r"\b(?:more|most|fewer|fewest) (?:\w+ ){0,2}?(\w+(?<!ou)(?<!s)s|people)\b", self.rest
        ):
            return f"How many {counted[1]} does {subject} have?"
        if "population" in self.rest:
            return f"What is the population of {subject}?"
        size = re.search(rf"\bis +(?:the )?({'|'.join(_SIZES)})\W*(?:(?:or|than)\W*)?$", self.rest)
        return f"How {_SIZES[size[1]]} is {subject}?" if size else None

    def decide(
        self, inquiry: Inquiry, question: str, readings: Sequence[Sequence[Reading]]
    ) -> Reading | None:
        """`readings` has a chain for each subject, which ends in the value to compare."""
        first, second = (
            chain[-1].value if chain[-1].is_credible or self.by != "number" else None for chain in readings
        )
        verdict = self._verdict(first, second) if first and second else None
        if verdict is None:
            return None
        inquiry.toolbox.note("compare", f"{self.subjects[0]}: {first}; {self.subjects[1]}: {second}", verdict)
        support = dict.fromkeys(p for chain in readings for reading in chain for p in reading.support[-1:])
        return Reading(question, verdict, tuple(support), trust=1.0)

    def _verdict(self, first: str, second: str) -> str | None:
        if self.by == "both":
            return "yes" if first == second == "yes" else "no"
        if self.by == "sameness":
            if re.search(r"\b(?:same|different) years?\b", self.rest):
                first, second = (str(next(iter(_size(text, "date")), text)) for text in (first, second))
            return "yes" if _alike(first, second) != self.lowest else "no"
        one, other = _size(first, self.by), _size(second, self.by)
        shared = min(len(one), len(other))
        if self.by == "years":
            early, late = sorted([one[:shared], other[:shared]])
            return f"{late[0] - early[0] - (late[1:] < early[1:])} years" if shared else None
        lengths = (re.sub(r"\b(?:square|sq\.?|cubic) ", "", text) for text in (first, second))
        units = {unit for text in lengths for _, unit in quantities(text)[:1] if unit}
        if one[:shared] == other[:shared] or len(units) > 1:
            return None
        return (("yes", "no") if self.closed else self.subjects)[(one < other) != self.lowest]


def comparison_in(question: Question) -> Comparison | None:
    if len(question.subjects) != 2:
        return None
    rest = (
        " ".join(question.text.split())
        .replace(question.subjects[0], "")
        .replace(question.subjects[1], "")
        .lower()
    )
    if question.is_open:
        in_years = re.match(r"how many years (?:apart|older|younger|earlier|later)\b", rest)
        return Comparison(question.subjects, rest, "years") if in_years else None
    closed = question.form == "yes_no"
    if closed and not re.search(r"\b(?:than|before|after)\W*$", rest):
        if relation := re.search(r"\b(same|different)\b", rest):
            return Comparison(question.subjects, rest, "sameness", relation[1] == "different")
        claim = re.sub(r"^\W*(?:both )?", "", question.text.rpartition(question.subjects[1])[2])
        each = "both" in rest and keywords(claim) and not _THROUGH.search(rest)
        return (
            Comparison(question.subjects, f"{question.text.split()[0].title()} {claim}", "both")
            if each
            else None
        )
    if re.search(r"\b(?:young|old)e", rest) and re.search(r"\b(?:died?|when|became|married)\b", rest):
        return None  # an age at the time, which no one date gives
    for pattern, by, lowest in (
        (_LATER, "date", False),
        (_EARLIER, "date", True),
        (_LESS, "number", True),
        (_MORE, "number", False),
    ):
        if re.search(pattern, rest):
            return Comparison(question.subjects, rest, by, lowest, closed)
    return None


def _size(text: str, by: str) -> tuple[int | Decimal, ...]:
    if by != "number":
        return next((date.value for date in find_dates(text)), ())
    return next(((number.value,) for number in find_numbers(text)), ())


def _alike(first: str, second: str) -> bool:
    """They name the same thing, or one is a part of an address: "Iran" and "Iranian", "Paris" and "Paris, France"."""
    fewer, more = sorted(
        ([_roots(part) for part in re.split(r",|-| and ", text)] for text in (first, second)), key=len
    )
    return all(any(part & other for other in more) for part in fewer)


def _roots(name: str) -> set[str]:
    name = plain(name).removeprefix("the ")
    name = next((group[0] for group in _SAME_PLACE if name in group), name)
    parts = {"england", "scotland", "wales"} if name == "britain" else set()
    return {name, *parts} | {root for ending in _ENDINGS if len(root := name.removesuffix(ending)) > 3}
