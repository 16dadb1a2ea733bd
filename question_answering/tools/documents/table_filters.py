"""The conditions that a question puts on a table's rows."""

import calendar
import re
from decimal import Decimal

from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.words import STOP_WORDS, plain, terms, without_particle
from question_answering.tools.documents.columns import Column, Condition
from question_answering.tools.documents.table_words import (
    FEW_VALUES,
    OPERATION,
    Unclear,
    Words,
    is_like,
    synonyms,
    words_of,
)
from question_answering.tools.documents.wording import say

_NOT_BEFORE = re.compile(
    r"(?:\b(?:not|non|except|excluding|without|outside|other than)|n['’]t)\W(?:(?:in|from|of|for|a|the) )*$",
    re.IGNORECASE,
)
_NOT_AFTER = re.compile(r"\w{0,2} ?(?:제외|빼고|아닌|않|못)")
BLANK = re.compile(r"\b(?:missing|blank|empty)\b|결측\w*|빈 ?[칸값]?|비어", re.IGNORECASE)
_SIGNS = (  # (sign, the words before a number, the words after it)
    (
        "≥",
        r"at least|no less than|since|>=|≥",
        r"or (?:more|older|above|over|higher|later)|and (?:over|above|older|up)|이상|이후|부터",
    ),
    (
        "≤",
        r"at most|no more than|up to|until|<=|≤",
        r"or (?:less|fewer|younger|below|under|lower)|and (?:under|below)|이하|까지",
    ),
    (
        ">",
        r"(?:more|greater|higher|larger|older|longer) than|over|above|after|exceed\w*|>",
        r"초과|넘\w*|보다 (?:큰|많|높)\w*",
    ),
    (
        "<",
        r"(?:less|fewer|lower|smaller|younger|cheaper) than|under|below|before|<",
        r"미만|이전|보다 (?:작|적|낮)\w*",
    ),
)
_PEOPLE = re.compile(
    r"\b(?:people|passengers|men|women|those|staff|employees|students)(?: were| are)? $", re.IGNORECASE
)
_OPPOSITE = {"=": "≠", ">": "≤", "<": "≥", "≥": "<", "≤": ">"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


class Filters(Words):
    def __init__(self, question: str, columns: list[Column], subject: str) -> None:
        super().__init__(question, columns)
        self.subject = subject  # the names of the file and sheet, which say what a row is
        self.found: list[tuple[int, Condition]] = []  # each with its place in the question

    def _require(
        self, start: int, end: int, column: Column, sign: str, wanted: tuple[str, ...] | Decimal
    ) -> None:
        before, after = _NOT_BEFORE.search(self.text[:start]), _NOT_AFTER.match(self.text, end)
        self._use(before.start() if before else start, after.end() if after else end)
        self.found.append((start, Condition(column, _OPPOSITE[sign] if before or after else sign, wanted)))

    def _values(self) -> None:
        words = list(re.finditer(r"[^\W_]+", self.rest))
        asked = set(terms(self.rest))
        known: dict[str, list[tuple[Column, str]]] = {}
        for column in self.columns:
            for value in (
                column.values
                if not column.is_numeric and not column.part_of_date and len(column.values) <= 50_000
                else ()
            ):
                if len(value) < 80 and asked.issuperset(terms(value)):
                    known.setdefault(plain(value), []).append((column, value))
        for size in range(8, 0, -1):
            for first, last in zip(words, words[size - 1 :], strict=False):
                phrase = plain(self.rest[first.start() : last.end()])
                forms = (
                    phrase,
                    phrase.removesuffix("s"),
                    without_particle(phrase),
                    re.sub("(?:인|만|이고|이랑|이면서)$", "", phrase),
                )
                holders = next((known[form] for form in forms if form in known), [])
                beside = [
                    m
                    for m in self.mentions
                    if self._adjoins(m.end, first.start()) or self._adjoins(last.end(), m.start)
                ]
                pairs = [(m, value) for m in beside for column, value in holders if column is m.column]
                if self.rest[first.start()] == " " or self.rest[last.end() - 1] == " " or not holders:
                    continue
                if pairs and (phrase not in STOP_WORDS or pairs[0][0].end <= first.start()):
                    self.mentions.remove(pairs[0][0])
                    holders = [(pairs[0][0].column, pairs[0][1])]
                elif (phrase in STOP_WORDS and not (first[0].isupper() and len(phrase) > 1)) or (
                    len(phrase) < 2 and phrase.isascii() and not first[0].isupper()
                ):
                    continue
                self._require(first.start(), last.end(), holders[0][0], "=", (holders[0][1],))

    def _numbers(self) -> None:
        dates = {column.part_of_date or column.name.lower(): column for column in self.columns}
        months = "|".join(calendar.month_name[1:])
        for found in re.finditer(rf"\b({months})\b|(\d\d?)월", self.rest) if "month" in dates else ():
            month = int(found[2] or list(calendar.month_name).index(found[1]))
            values = tuple(sorted(v for v in dates["month"].values if re.search(rf"(?:^|-)0?{month}$", v)))
            if not values or re.search(
                r"(?:before|after|since|until|between|from|to) $", self.text[: found.start()]
            ):
                raise Unclear(found[0])
            self._require(*found.span(), dates["month"], "=", values)
        spans = [(n.start, n.end, n.value) for n in find_numbers(self.rest)]
        spans += [
            (*f.span(), Decimal(_ORDINALS.index(f[0].lower()) + 1))
            for f in re.finditer(rf"(?i)\b(?:{'|'.join(_ORDINALS)})\b", self.rest)
        ]
        column, in_range = None, False
        previous_end = 0
        for start, end, value in sorted(spans):
            if re.search(r"(?:^|\s)[-−]$", self.text[:start]):
                start, value = start - 1, -value
            end += len(re.match(r"(?:st|nd|rd|th|%|[세살원년명개]| years?(?: old)?)?", self.text[end:])[0])  # type: ignore[index]
            sign, start, end = self._comparison(start, end)
            if in_range and column:
                self._require(start, end, column, "≤", value)
                in_range = False
                continue
            if opening := re.search(r"\bbetween \W?$|\bfrom (?=$)", self.text[:start]):
                in_range = bool(re.match(r" (?:and|to) \W?\d", self.text[end:]))
                sign, start = "≥" if in_range else sign, opening.start()
            near = [
                m
                for m in self.mentions
                if m.column.is_numeric and (self._adjoins(m.end, start) or self._adjoins(end, m.start))
            ]
            near = [m for m in near if not m.column.yes_and_no or (m.end <= start and value in (0, 1))]
            is_year = 1900 <= value <= 2100 and "," not in self.text[start:end] and "year" in dates
            near = [
                m
                for m in near
                if str(value) in m.column.numbers or sign != "=" or not self.text[m.end : start].strip(" =")
            ]
            if is_year and not (
                near and re.search(r"[<>]|than|over|under|above|below|이[상하]", self.text[start:end])
            ):
                column = dates["year"]
            elif near:
                column = near[0].column
                if not re.search(rf"(?:{OPERATION.pattern}) $", self.text[: near[0].start], re.IGNORECASE):
                    self.mentions.remove(near[0])
            elif not (column and re.fullmatch(r"\W*(?:and|or|but|vs)?\W*", self.text[previous_end:start])):
                is_age = _PEOPLE.search(self.text[:start]) and re.fullmatch(
                    r"(?:over|under) \d\d?", self.text[start:end]
                )
                column = self._compared(self.text[start:end] + " years" * bool(is_age), sign)
            self._require(start, end, column, sign, value)
            previous_end = end

    def _comparison(self, start: int, end: int) -> tuple[str, int, int]:
        for sign, before, after in _SIGNS:
            if found := re.search(rf"(?<![a-z])(?:{before}) ?[$€£₩]?$", self.text[:start], re.IGNORECASE):
                return sign, found.start(), end
            if found := re.match(rf" ?(?:{after})", self.text[end:]):
                return sign, start, end + found.end()
        return "=", start, end

    def _compared(self, words: str, sign: str) -> Column:
        """The column that a number is about, where the question does not name it."""
        amounts = [
            column
            for column in self.columns
            if column.is_numeric and not column.is_label and not column.yes_and_no
        ]
        ages = [column for column in amounts if re.search(r"\bage\b|나이|연령", words_of(column.name))]
        if ages and re.search(r"older|younger|years?|[세살]", words):
            return ages[0]
        if sign == "=":
            raise Unclear(words)
        return self._column_for(words.strip(), amounts)

    def _blanks_and_flags(self) -> None:
        if (blank := BLANK.search(self.rest)) and self.mentions:
            nearest = min(self.mentions, key=lambda m: (m.column.is_label, abs(m.start - blank.start())))
            self.mentions.remove(nearest)
            self._require(*blank.span(), nearest.column, "=", ("",))
        for mention in self.mentions:
            if mention.column.yes_and_no:
                self._require(mention.start, mention.end, mention.column, "=", mention.column.yes_and_no[:1])

    def _other_words(self) -> None:
        options: dict[str, tuple[Column, str]] = {}
        for column in self.columns:
            if column.yes_and_no:
                for name, value in zip((column.name, f"not {column.name}"), column.yes_and_no, strict=True):
                    options[name.lower()] = column, value
            elif not column.is_numeric and not column.part_of_date and len(column.values) <= FEW_VALUES:
                options = {value.lower(): (column, value) for value in column.values} | options
        for found in self._open_words():
            word = without_particle(found[0])
            # A lone letter stands for a word only in a short list of values, as M and F do.
            same = (o for o in synonyms(word) if o in options and (o[1:] or len(options[o][0].values) <= 3))
            choice = next(same, None)
            if not choice and any(is_like(form, self.subject) for form in (word, *synonyms(word))):
                self.meanings[word] = say("every_row")
                continue
            if not choice and not (word[0].isupper() and found.start() > 0):  # a name has no synonym
                choice = self._ask(word, [option for option in options if len(option) > 1])
            if not choice:  # it may be a filter, and a figure without it would be wrong
                raise Unclear(word if word[1:] else found[0])
            column, value = options[choice]
            self.meanings[word] = f"{column.name} = {value}"
            self._require(*found.span(), column, "=", (value,))
        if lost := re.search(r"\b(?:not|no|never|except|without)\b|n['’]t", self.rest, re.IGNORECASE):
            raise Unclear(self.text[lost.start() :].strip("?. "))
