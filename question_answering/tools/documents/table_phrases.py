"""Everyday ways to ask, put into the few words that the planner knows.

None of this may drop a filter. A word that can be one, such as "paid", goes only where its neighbours show that it is not.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from question_answering.tools.documents.columns import Column
from question_answering.tools.documents.table_asides import ASIDE, ENDING

# A pattern, and what replaces its group "it", or else all of it.
Rewording = tuple[str, str | Callable[[re.Match[str]], str]]

_GAIN = (
    r"(?:generat|mak|scor|achiev|receiv|charg|produc)(?:e[sd]?|ing)|(?:earn|cost|pay|spend|sell)(?:s|ed|ing)?"
    r"|(?:brings?|brought|takes?|took)(?: in)?|made|paid|spent|sold|gets?|got"
)
_AMOUNT = (
    r"(?:the |an? )?(?:most|least|fewest|highest|lowest|largest|biggest|average|total)\b|on average|in total"
    r"|(?:(?:more|less) than|over|under|above|below|at least|at most|between|exactly) \W?\d|[$€£₩]?\d"
)
_KOREAN_GAIN = r"(?:받[은았]|맞[은았]|낸|냈|지불[한했]|기록[한했]|올[린렸])\w*"
_SUBJECT = r"(?:(?!who |that )\w+ ){1,4}?"
_ACTIVE = r"(?<!were )(?<!was )(?<!are )(?<!is )(?<!not )(?<!n['’]t )(?<!average )"
_PHRASES: list[Rewording] = [
    (ASIDE, ""),
    # Verbs that only link a row to its amount
    (rf"{_ACTIVE}\b(?:{_GAIN})(?= (?:{_AMOUNT}))", ""),
    (rf"\b(?:fare|price|revenue|amount|money|unit|quantity|salary|score|anyone)s? (?P<it>{_GAIN})\b", ""),
    (rf"\b(?:fare|price|amount|salary|score) (?:that )?(?:an?|any|the) \w+ (?P<it>{_GAIN})\b", ""),
    (rf"\b(?:how much|what|total|average)\b[^.?]*? (?:did|does|do|has|have) {_SUBJECT}(?P<it>{_GAIN})\b", ""),
    (rf"(?:\d[점원]|이[상하]|미만|[넘높낮많적]게|많이)[을를]? (?P<it>{_KOREAN_GAIN})", ""),
    (r"\b(?:travell?(?:ing|ed)|work(?:s|ed|ing)?|liv(?:es?|ed|ing)|located|based)(?= in\b)", ""),
    (rf"(?<=[이가] )(?:{_KOREAN_GAIN})(?= (?:총 ?)?(?:매출|금액|요금|점수))", ""),
    (r"\b(?:end(?:s|ed)? up(?: being| getting)?|managed to|(?:come|came)s?(?= from)|(?:got|gets?)(?= \w+ed\b))", ""),
    (r"\bhow (?:much|many)(?: \w+)? (?P<it>money)\b", ""),
    # Operations
    (r"\b(?:most expensive|priciest|dearest|best[- ]selling|top[- ]selling|best|top(?! \d))\b", "highest"),
    (r"\b(?:least expensive|worst(?:[- ]selling)?)\b", "lowest"),
    (r"\b(?:most (?:common|popular|frequent))\b", "most"),
    (r"\btypical(?:ly)?\b", "median"),
    (r"\b(?:chances?|likelihood|probability) of\b", "rate of"),
    (r"\b(?:average|mean|median) (?P<it>number of)\b", ""),
    (r"\badd(?:s|ed)? up to\b|\badded (?:up|together)\b", "total"),
    (r"(?:합[치쳐친하한해산]|더[하한해])\w*", "합계"),
    (r"확률|몇 ?(?:퍼센트|프로|%)\w*|퍼센트\w*", "비율"),
    (r"몇 ?[점원]\w*", ""),
    (r"(?:가장|제일) (?P<it>잘 ?(?:[한했본봤]\w*)?|좋\w+)", "높은"),
    (r"(?:가장|제일) (?P<it>못 ?[한했본봤]\w*|나[쁜빠]\w*)", "낮은"),
    # Ages, sexes and classes
    (r"(?:객실|좌석) (?=등급)", ""),
    (r"\bhow old\b", "age"),
    (r"(가장|제일) 나이가? ([많적어]\w+)", lambda found: f"나이가 {found[1]} {found[2]}"),
    (r"몇 ?[살세]\w*", "나이"),
    (r"\b(?:kids|children|adults|seniors)(?= (?:under|over|below|above|younger|older|aged)\b)", "people of age"),
    (r"\b남녀(?:별|의)?", "성별"),
    (r"\bin their ([1-9])0'?s\b", lambda found: f"age between {found[1]}0 and {found[1]}9"),
    (r"(?<!\d)([1-9])0대(?= ?(?:[남여승고직사]|[은는의]))", lambda found: f"{found[1]}0세 이상 {found[1]}9세 이하 "),
    (r"\b[남여](?=학생|직원|사원)", lambda found: f"{found[0]}자 "),
    (r"\b(?:made|make) it(?: out)?(?: alive)?\b", "survived"),
]  # fmt: skip


class _Kind(NamedTuple):
    signs: str  # in the names of the file and its columns
    rows: str  # what its rows are called
    given: str  # what is true of every row
    of_people: bool = True


_KINDS = (
    _Kind(
        r"\b(?:sales|revenue|orders?)\b|매출|판매|주문",
        r"orders?|transactions?|purchases?|deals?|(?:(?<=many )|(?<=number of ))sales|주문|거래|판매(?= ?건)",
        r"sells?|sold|make|made|placed?|ordered|handled?|팔[린렸았]\w*|판|판매[된한했됐]\w*",
        of_people=False,
    ),
    _Kind(
        r"\b(?:grades|scores?|marks|exam|math|students?)\b|성적|점수|수학|학생|학번",
        r"students?|pupils?|학생|애들",
        r"(?:on|in) the (?:test|exam)|scor(?:e[sd]?|ing)|marks|점수|성적|시험|과목",
    ),
    _Kind(
        r"\b(?:salary|staff|employees?)\b|급여|연봉|직원|사원",
        r"employees?|staff|workers?|직원|사원",
        "employed",
    ),
    _Kind(
        r"\b(?:fare|passenger)|승객",
        r"travell?ers?|탑승[자객]",
        r"on ?board|aboard|on the (?:ship|boat)|[탄탔]\w*|탑승[한했]\w*",
    ),
)
_PERSON = r"people|persons?|individuals?|someone|somebody|사람"
# The column that a question means without naming it, as "Who paid the most?" does.
_IMPLIED = {
    r"\b(?:pay|paid|spen[dt]|costs?|expensive|cheapest|priciest)\b|비[싼싸쌌]|\b싼": ("price", "amount"),
    r"\b(?:earn\w*|paid|makes?|made)\b": ("salary", "revenue"),
    r"\b(?:sell\w*|sold|bring|brought|money)\b|팔[린렸았]|\b판\b": ("revenue", "quantity"),
    r"\bscor\w+|\d점": ("score",),
}


def implied_by(question: str) -> list[str]:
    return [
        noun for cue, nouns in _IMPLIED.items() if re.search(cue, question, re.IGNORECASE) for noun in nouns
    ]


def _kinds(names: str) -> list[_Kind]:
    return [kind for kind in _KINDS if re.search(kind.signs, names, re.IGNORECASE)]


def _word(pattern: str) -> str:
    return rf"\b(?P<it>{pattern})(?:{ENDING})?\b"


def names_rows(question: str, names: str) -> bool:
    return any(re.search(_word(kind.rows), question, re.IGNORECASE) for kind in _kinds(names))


def rewordings_for(subject: str, columns: list[Column]) -> list[Rewording]:
    """Those that hold only for this table."""
    header = " ".join(column.name for column in columns)
    kinds, people = _kinds(f"{subject} {header}"), [column for column in columns if column.is_people]
    person = "|".join([_PERSON, *(kind.rows for kind in kinds if kind.of_people)])
    # Where one person has many rows, a count of people is no count of rows.
    repeated = any(column.is_repeated for column in people)
    name = people[0].name if len(people) == 1 else "person"

    def row(found: re.Match[str]) -> str:
        is_person = re.fullmatch(person, found["it"], re.IGNORECASE)
        is_group = re.search(r"(?i)\b(?:each|by) $", found.string[: found.start()]) or re.search(
            "별|마다", found[0]
        )
        if is_person and (repeated or is_group):
            return name
        if is_group:
            return found["it"]
        return (
            ("people" if is_person else "rows")
            if found["it"].isascii()
            else "사람"
            if is_person
            else "데이터"
        )

    who: list[Rewording] = [(r"^who\b|(?<=[.,] )who\b|(?<=me )who\b|누가|누구\w*", lambda _: f"which {name}")]
    return [
        *who * repeated,
        (_word("|".join([person, *(kind.rows for kind in kinds)])), row),
        *(
            (_word(kind.given), "")
            for kind in kinds
            if not re.search(_word(kind.given), header, re.IGNORECASE)
        ),
    ]


def reworded(question: str, rest: str = "", more: list[Rewording] | None = None) -> str:
    """`rest` is the question with the table's own words blanked out. Those stay as they are."""
    rest = rest or question
    for pattern, new in [*_PHRASES, *(more or [])]:
        for found in reversed(list(re.finditer(pattern, question, re.IGNORECASE))):
            start, end = found.span("it" if "it" in found.re.groupindex else 0)
            if rest[start:end] == question[start:end]:
                words = new if isinstance(new, str) else new(found)
                start -= not words and question[start - 1 : start] == " "
                question, rest = (text[:start] + words + text[end:] for text in (question, rest))
    return " ".join(question.split())
