"""What a question asks of a table: which figures, over which rows, in which groups."""

import re
from typing import NamedTuple

from question_answering.tools.documents.columns import Column, Condition
from question_answering.tools.documents.table_filters import Filters
from question_answering.tools.documents.table_measures import SOME, Measure, Measures, operation_of
from question_answering.tools.documents.table_phrases import reworded, rewordings_for
from question_answering.tools.documents.table_words import ABOUT_TABLE, OPERATION, Unclear

_BEYOND = re.compile(
    r"\b(?:correlat\w+|deviation|variance|percentile|growth|difference|weighted|ratio|top \d+)\b"
    r"|\b(?:above|below|over|under|than) (?:the )?(?:average|mean|median)\b|평균 ?(?:보다|이[상하]|미만)"
    r"|표준 ?편차|상관|증가율|분산",
    re.IGNORECASE,
)


class Plan(NamedTuple):
    measures: list[Measure]
    conditions: list[Condition]
    groups: list[Column]
    order: str  # "max" or "min": which groups come first
    meanings: dict[str, str]  # what words were taken to mean


def plan_for(question: str, columns: list[Column], subject: str) -> Plan:
    """Raises `Unclear` unless every word is accounted for. `subject` is the name of the file and sheet."""
    rest = Filters(question, columns, subject).own_words_blanked()
    plain = reworded(question, rest, rewordings_for(subject, columns))
    return _Planner(plain, columns, subject, question).read()


class _Planner(Measures):
    def read(self) -> Plan:
        self._own_rows()
        self._full_names()
        cues = self._cues()
        self._values()
        for word in ABOUT_TABLE.finditer(self.rest):
            self._use(*word.span())
        self._partial_names()
        self._numbers()
        for cue in cues:
            if operation_of(cue) in ("max", "min"):
                self._ranked(cue)
        self._groups()
        self._measures(cues)
        self._blanks_and_flags()
        self._other_words()
        conditions = self._conditions(cues)
        self._spare_columns()
        return Plan(self.measures, conditions, self.groups, self.order, self.meanings)

    def _cues(self) -> list[re.Match[str]]:
        """The words that name an operation."""
        if beyond := _BEYOND.search(self.rest):
            raise Unclear(beyond[0])
        cues = list(OPERATION.finditer(self.rest)) or list(OPERATION.finditer(self.text))[:1]
        if not cues:
            raise Unclear(self.text.strip("?. "))
        for cue in cues:
            self._use(*cue.span())
        weak = ("in total", "how much")
        cues = [cue for cue in cues if not self.text[: cue.end()].lower().endswith(weak)] or cues[:1]
        for cue in cues[1:]:  # "the average age of the oldest" takes two steps
            picks_rows = re.search(r"\b(?:of|for|from|among|with|in)(?: the)? $", self.text[: cue.start()])
            if picks_rows and cue.lastgroup in ("max", "min", "median"):
                raise Unclear(self.text[cue.start() :].strip("?. "))
        return cues

    def _spare_columns(self) -> None:
        """A column that is named and not used may be a filter, as in "passengers with siblings"."""
        used = [*self.groups, *(part.column for part in self.measures), *(c.column for _, c in self.found)]
        shows_rows = not self.groups and all(m.operation in ("min", "max") for m in self.measures)
        for mention in self.mentions:
            column, before = mention.column, self.text[: mention.start]
            picks_some = len(column.values) < len(column.cells) and SOME.search(before)
            is_asked_for = shows_rows and not re.search(r"\bwith (?:an? )?$", before)
            could_narrow = picks_some or (not is_asked_for and ("" in column.cells or column.is_amount))
            if could_narrow and column not in used:
                raise Unclear(self.text[mention.start : mention.end])

    def _conditions(self, cues: list[re.Match[str]]) -> list[Condition]:
        found = sorted(self.found, key=lambda pair: pair[0])
        for number, cue in enumerate(cues):
            if operation_of(cue) == "rate":
                share = self._share(cue, found)
                found = [pair for pair in found if pair[1] != share]
                self.measures.insert(number, Measure("rate", share.column, share))
        conditions: list[Condition] = []
        for _, new in found:
            listed = (
                c for c in conditions if c.column is new.column and {c.sign, new.sign} in ({"="}, {"=", "≠"})
            )
            if (same := next(listed, None)) is None:
                conditions.append(new)
                continue
            if same.sign != new.sign and (same.sign == "=" or " but " in self.text):
                raise Unclear(self.text[found[0][0] :].strip("?. "))
            # "Seoul and Busan" are alternatives, and are shown side by side.
            values = tuple(dict.fromkeys(_as_values(same) + _as_values(new)))
            conditions[conditions.index(same)] = Condition(same.column, same.sign, values)
            if same.sign == "=" and len(values) > 1 and same.column not in self.groups:
                self.groups.append(same.column)
        if 1 < len(conditions) == len(found) and re.search(r"\bor\b|또는|거나", self.rest):
            raise Unclear("or")
        return conditions

    def _share(self, cue: re.Match[str], found: list[tuple[int, Condition]]) -> Condition:
        """The condition whose share is wanted. The others say of which rows."""

        def led_by(words: str) -> list[tuple[int, Condition]]:
            return [pair for pair in found if re.search(words, self.text[cue.end() : pair[0]])]

        # As in "survival rate", "what share of survivors were women" and "the share of women in first class"
        named = [pair for pair in found if re.fullmatch(r"\S+ ?", self.text[pair[0] : cue.start()])]
        stated = led_by(r"(?<!who)(?<!that) (?:were|are|was|is|had|have) ")
        scopes = led_by(r"\b(?:in|among|for|from|during) (?:the )?$")
        chosen = named[-1:] or stated[:1] or [pair for pair in found if pair not in scopes][-1:] or found[-1:]
        if not chosen or len({c for _, c in found if c.column is chosen[0][1].column}) > 1:
            raise Unclear(cue[0])
        return chosen[0][1]


def _as_values(condition: Condition) -> tuple[str, ...]:
    wanted = condition.wanted
    if isinstance(wanted, tuple):
        return wanted
    return tuple(value for value, number in condition.column.numbers.items() if number == wanted)
