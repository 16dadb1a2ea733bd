"""Matching a question's words to a table's columns. For a word that names none, the model picks from the
table's own columns and values, and the report says what it took the word to mean.
"""

import re
from dataclasses import dataclass

from question_answering.asking import OneOf, Role
from question_answering.evidence.words import (
    STOP_WORDS,
    keywords,
    language_of,
    plain,
    terms,
    without_particle,
)
from question_answering.run import current_run
from question_answering.tools.documents.columns import Column
from question_answering.tools.documents.table_asides import ENDING, is_idle
from question_answering.tools.documents.table_phrases import implied_by
from question_answering.tools.english import model_knows

OPERATION = re.compile(
    r"\b(?:(?P<count>how many|(?:total )?number of|count)|(?P<average>average|(?<!I )mean|avg)|(?P<median>median)"
    r"|(?P<sum>total|sum|add up|how much)|(?P<rate>rate|percent(?:age)?|share|proportion|fraction)"
    r"|(?P<max>max(?:imum)?|highest|largest|biggest|greatest|(?<!at )most|oldest|longest)"
    r"|(?P<min>min(?:imum)?|lowest|smallest|(?<!at )least|fewest|youngest|cheapest|shortest))s?\b"
    r"|(?P<count_>(?:총 )?몇 ?[명개건행줄대번]?|개수|건수|인원수?|(?<= )수(?=[는를가]|\W*$))"
    r"|(?P<average_>평균)|(?P<median_>중[앙간]값)"
    r"|(?P<sum_>합계|총합|총액|(?<!\w)총|(?<= )합(?=[은을이]))|(?P<rate_>비율|비중|[율률])"
    r"|(?P<max_>최[대댓고](?:값|점수?)?|(?:가장|제일) (?:높|많|[큰크컸]|비[싼싸쌌])\w*)"
    r"|(?P<min_>최[소솟저](?:값|점수?)?|(?:가장|제일) (?:낮|적|작|[싼싸]|어[린려])\w*)",
    re.IGNORECASE,
)
ABOUT_TABLE = re.compile(
    r"\b(?:rows?|records|entries|files?|tables?|(?:spread)?sheets?|csv|xlsx|data(?:set)?|columns?)\b"
    r"|파일|시트|데이터|(?<!\w)[행표](?:[이은의에수]|\b)",
    re.IGNORECASE,
)
NONE = "none"
_SURE = 0.6
# Everyday words for the commonest columns and values, which a small model does not match reliably.
_SYNONYMS = [
    group.split()
    for group in (
        "sex gender 성별",
        "female woman women lady ladies f 여성 여자 여",
        "male man men m 남성 남자 남",
        "age old 나이 연령",
        "price cost fare fee 가격 요금 단가 운임",
        "salary pay wage income 급여 연봉 월급",
        "revenue sales turnover 매출 매출액",
        "quantity qty units 수량 판매량",
        "amount spending expenses 금액 지출",
        "score marks 점수 성적",
        "class grade 등급 등석 등실",
        "city town 도시",
        "region area 지역",
        "department dept 부서",
        "product item 제품 상품 품목",
        "survived survivor alive 생존 생존자 살아남은",
        "not-survived died die dead death perished 사망 사망자 죽은",
        "returned 반품",
        "name 이름 성명",
        "salesperson seller rep 담당자 영업사원 판매자",
        "passenger 승객",
        "employee staff 직원 사원",
        "customer client 고객",
        "student pupil 학생",
        "order 주문",
    )
]
MATCHER = Role(
    "matcher",
    f"Answer with one of the choices, or {NONE} if no choice fits.",
    (
        ('Choices: Town, Height, Born\nWhich choice means "tall"?', "Height"),
        ('Choices: paid, not paid, cat, dog\nWhich choice means "puppies"?', "dog"),
        ('Choices: won, not won, home, away\nWhich choice means "games"?', NONE),
        ('Choices: won, not won, home, away\nWhich choice means "lost"?', "not won"),
        ('Choices: Size, Weight, Maker\nWhich choice means "colour"?', NONE),
        ('Choices: Size, Weight, Maker\nWhich choice means "brand"?', "Maker"),
    ),
)


class Unclear(Exception):
    """The words of the question that cannot be put in terms of the table."""


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    column: Column


def words_of(name: str) -> str:
    """A name such as "UnitPrice (USD)", as "unit price"."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)[(\[].*[)\]]$", " ", name))


def is_like(word: str, column_name: str) -> bool:
    stems, name = terms(word), words_of(column_name)
    if not word.isascii():
        return len(word) > 1 and without_particle(word).removesuffix("별") in name
    return bool(stems) and (stems[0] in terms(name) or (len(stems[0]) > 3 and name.endswith(stems[0])))


def synonyms(word: str) -> list[str]:
    forms = {word.lower(), word.lower().removesuffix("s"), word.removesuffix("별")}
    forms |= {word[:end] for end in range(2, len(word)) if re.fullmatch(ENDING, word[end:])}
    return next((group for group in _SYNONYMS if not forms.isdisjoint(group)), [])


def columns_like(word: str, columns: list[Column]) -> list[Column]:
    """By the word itself, or else by its synonyms. "Died" does not name the column "Survived"."""
    others = [other for other in synonyms(word) if not other.startswith("not-")]
    return [column for column in columns if is_like(word, column.name)] or [
        column for column in columns if any(is_like(other, column.name) for other in others)
    ]


class Words:
    """A question being understood. Each step blanks out its words, so that none is used twice or lost."""

    def __init__(self, question: str, columns: list[Column], asked: str = "") -> None:
        self.text = self.rest = question
        self.asked = asked  # before it was reworded
        self.columns = columns
        self.mentions: list[Mention] = []
        self.meanings: dict[str, str] = {}

    def _use(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + " " * (end - start) + self.rest[end:]

    def _open_words(self) -> list[re.Match[str]]:
        words = re.finditer(r"[가-힣]+|[^\W가-힣]+(?:['’][a-z]+)?", self.rest)
        return [word for word in words if not is_idle(word, self.text)]

    def _mention(self, start: int, end: int, column: Column) -> None:
        self.mentions = sorted([*self.mentions, Mention(start, end, column)], key=lambda m: m.start)
        self._use(start, end)

    def _adjoins(self, end: int, start: int) -> bool:
        between = (
            r"(?:[이가은는의을를]|에서|[\s:=\"'$€£₩-]|\b(?:is|was|are|of|at|in|from|the|not|equals?|to)\b)*"
        )
        return end <= start and bool(re.fullmatch(between, self.text[end:start], re.IGNORECASE))

    def _ask(self, word: str, options: list[str]) -> str | None:
        if not options or not model_knows(language_of(word)):
            return None
        prompt = f'Choices: {", ".join(options[:80])}\nWhich choice means "{word}"?'
        reply = current_run().model.ask(MATCHER, prompt, OneOf((*options[:80], NONE)))
        if reply.text == NONE or (reply.confidence or 1) < _SURE:
            return None
        self.meanings[word] = reply.text
        return reply.text

    def _column_for(self, word: str, columns: list[Column]) -> Column:
        name = self._ask(word, [column.name for column in columns])
        if name is None:
            raise Unclear(word)
        return next(column for column in columns if column.name == name)

    def _amounts(self) -> list[Column]:
        return [column for column in self.columns if column.is_amount]

    def _implied(self, words: str) -> Column | None:
        alike = (columns_like(noun, self._amounts()) for noun in implied_by(words))
        return next((found[0] for found in alike if len(found) == 1), None)

    def _full_names(self) -> None:
        for column in sorted(self.columns, key=lambda column: -len(column.name)):
            spellings = {plain(column.name), words_of(column.name)} - STOP_WORDS - {""}
            patterns = [
                r"[\W_]*".join(map(re.escape, name.split()))
                for name in sorted(spellings, key=len, reverse=True)
            ]
            if column.part_of_date:
                patterns = [
                    r"(?<=by )year|(?<=per )year|(?<=each )year|(?<=which )year|(?<=what )year|yearly|연도|년도"
                    if column.part_of_date == "year"
                    else r"month(?:ly)?|월(?=별)"
                ]
            # "2반" names the column 반, and "상반기" does not.
            start = "(?<![a-z0-9])" if column.name.isascii() else "" if column.name[1:] else "(?<![가-힣])"
            for found in re.finditer(
                rf"{start}(?:{'|'.join(patterns) or '(?!)'})(?:e?s)?(?![a-z0-9])",
                self.rest,
                re.IGNORECASE,
            ):
                # In "total price", "total" is the operation even if there is a column of that name.
                if not (
                    OPERATION.fullmatch(found[0])
                    and len(OPERATION.findall(self.text)) == 1
                    and self._names_amount(found.end())
                ):
                    self._mention(*found.span(), column)

    def _names_amount(self, start: int) -> bool:
        return any(
            is_like(word, c.name)
            for word in keywords(self.text[start:])[:1]
            for c in self.columns
            if c.is_numeric
        )

    def _partial_names(self) -> None:
        for word in self._open_words():
            own = [column for column in self.columns if not column.part_of_date]
            if alike := columns_like(word[0], own):
                column = alike[0] if len(alike) == 1 else self._column_for(word[0], alike)
                self._mention(*word.span(), column)
                if not is_like(word[0], column.name) and not column.is_label:
                    self.meanings[without_particle(word[0])] = column.name
