"""What a question asks of a table: which figures, over which rows, in which groups."""

import re
from dataclasses import dataclass, field

from question_answering.evidence.words import without_particle
from question_answering.tools.documents.columns import Column, Condition
from question_answering.tools.documents.table_asides import ASIDE
from question_answering.tools.documents.table_filters import BLANK, Filters
from question_answering.tools.documents.table_words import (
    ABOUT_TABLE,
    FEW_VALUES,
    OPERATION,
    Mention,
    Unclear,
)

_BY = re.compile(r"\b(?:by|per|each|every|across|which) (?:the )?$", re.IGNORECASE)
_SOME = re.compile(r"\b(?:my|our|this|that|these|those|some|one|내|제|우리|저희|이|그) $", re.IGNORECASE)
_OF_AGE = re.compile("oldest|youngest|.*어린", re.IGNORECASE)
_BEYOND = re.compile(
    r"\b(?:correlat\w+|deviation|variance|percentile|growth|difference|weighted|ratio|top \d+)\b"
    r"|\b(?:above|below|over|under|than) (?:the )?(?:average|mean|median)\b|평균 ?(?:보다|이[상하]|미만)"
    r"|표준 ?편차|상관|증가율|분산",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Measure:
    operation: str
    column: Column | None = None
    condition: Condition | None = None  # for a rate


@dataclass(slots=True)
class Plan:
    measures: list[Measure] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    groups: list[Column] = field(default_factory=list)
    order: str = ""  # "max" or "min": which groups come first
    meanings: dict[str, str] = field(default_factory=dict)  # what the model took words to mean


class Planner(Filters):
    def __init__(self, question: str, columns: list[Column], subject: str) -> None:
        super().__init__(question, columns, subject)
        self.plan = Plan(meanings=self.meanings)

    def read(self) -> Plan:
        self._full_names()
        if beyond := _BEYOND.search(self.rest):
            raise Unclear(beyond[0])
        cues = list(OPERATION.finditer(self.rest)) or list(OPERATION.finditer(self.text))[:1]
        for cue in cues:
            self._use(*cue.span())
        cues = [cue for cue in cues if not self.text[: cue.end()].lower().endswith("in total")] or cues
        self._values()
        for word in [*ABOUT_TABLE.finditer(self.rest), *ASIDE.finditer(self.text)]:
            self._use(*word.span())
        self._partial_names()
        self._numbers()
        self._groups()
        self._measures(cues)
        self._blanks_and_flags()
        self._other_words()
        self._conditions(cues)
        self._spare_columns()
        return self.plan

    def _spare_columns(self) -> None:
        """A column that is named and not used may be a filter, as in "passengers with a cabin"."""
        plan = self.plan
        used = [*plan.groups, *(part.column for part in plan.measures), *(c.column for _, c in self.found)]
        shows_rows = not plan.groups and all(m.operation in ("min", "max") for m in plan.measures)
        for mention in self.mentions:
            column = mention.column
            picks_some = len(column.values) < len(column.cells) and _SOME.search(self.text[: mention.start])
            could_narrow = picks_some or "" in column.cells or (column.is_numeric and not column.is_label)
            is_asked_for = shows_rows and not re.search(r"\bwith (?:an? )?$", self.text[: mention.start])
            if could_narrow and column not in used and not is_asked_for:
                raise Unclear(self.text[mention.start : mention.end])

    def _groups(self) -> None:
        for word in self._open_words():
            after_by = (
                _BY.search(self.text[: word.start()])
                and self.rest[word.end() : word.end() + 2].strip() != "-"
            )
            if after_by or re.fullmatch(r"\w+별로?", word[0]):
                few = [
                    column
                    for column in self.columns
                    if len(column.values) < max(len(column.cells) / 2, FEW_VALUES)
                ]
                self._mention(*word.span(), self._column_for(re.sub("별로?$", "", word[0]), few))
        end = -1
        for mention in list(self.mentions):
            listed = end >= 0 and re.fullmatch(r",? and |, ", self.text[end : mention.start])
            korean = re.match(r"\w*?(?:별|마다)", self.text[mention.start :]) or self.text[
                mention.start : mention.end
            ].endswith(("monthly", "yearly"))
            one_row_each = len(mention.column.values) == len(mention.column.cells) and self.text[
                : mention.start
            ].lower().endswith(("which ", "per "))
            if listed or korean or _BY.search(self.text[: mention.start]):
                self.mentions.remove(mention)
                end = mention.end
                if not one_row_each and mention.column not in self.plan.groups:
                    self.plan.groups.append(mention.column)

    def _measures(self, cues: list[re.Match[str]]) -> None:
        spent: list[Mention] = []
        for cue in cues:
            operation = str(cue.lastgroup).rstrip("_")
            if operation in ("max", "min") and self.plan.groups:
                ranks = re.search(r"\bwhich\b|어느|어디|가장|제일", self.text, re.IGNORECASE)
                if ranks:
                    self.plan.order = operation
                    if len(cues) > 1:
                        continue
                    operation = (
                        "count"
                        if cue[0].lower() in ("most", "fewest", "least")
                        else "sum"
                        if re.search("highest|lowest|largest|가장|제일", cue[0])
                        else operation
                    )
            if operation == "rate":
                continue
            amounts = [m for m in self.mentions if m.column.is_numeric and not m.column.is_label]
            if operation == "count":
                counted = next(
                    (
                        m
                        for m in self.mentions
                        if re.fullmatch(r" (?:different |distinct |unique )?", self.text[cue.end() : m.start])
                    ),
                    None,
                )
                self.plan.measures.append(self._count(counted))
                spent += [counted] if counted and self.plan.measures[-1].column else []
                continue
            before = [m for m in amounts if self._adjoins(m.end, cue.start()) and not cue[0].isascii()]
            after = [m for m in amounts if m.start >= cue.start()]
            after = [m for m in after if not m.column.yes_and_no] or after
            # In "average ticket price", it is the price that is averaged.
            leading = [m for m in self.mentions if any(self.text[m.end : n.start] == " " for n in after)]
            spent += [m for m in leading if not m.column.yes_and_no]
            after = [m for m in after if m not in leading]
            chosen = (before or after or amounts[::-1])[:1]
            named = next((m for m in self.mentions if self._adjoins(cue.end(), m.start)), None)
            if named and not chosen and not _OF_AGE.fullmatch(cue[0]):
                raise Unclear(self.text[cue.start() : named.end])  # it holds no numbers
            for mention in after[1:] if chosen == after[:1] else ():
                if re.fullmatch(r",? (?:and )?|[와과] |이?랑 ", self.text[chosen[-1].end : mention.start]):
                    chosen.append(mention)
            spent += chosen
            columns = [mention.column for mention in chosen] or [self._measured(cue)]
            self.plan.measures += [Measure(operation, column) for column in columns]
        self.mentions = [mention for mention in self.mentions if mention not in spent]

    def _count(self, counted: Mention | None) -> Measure:
        """Asking how many adds up a column of amounts, counts the values of another, or counts rows."""
        if not counted or counted.column.yes_and_no or BLANK.search(self.text):
            return Measure("count")
        column = counted.column
        if len(column.values) == len(column.cells) and (column.is_label or not column.is_numeric):
            return Measure("count")
        different = counted.start > 0 and re.search(
            r"(?:different|distinct|unique) $", self.text[: counted.start]
        )
        graded = (
            len(column.values) <= FEW_VALUES < len(column.cells) / 10
            and not re.search("[^s]s$|qty|quantity|count", column.name.lower())
        ) or column.is_label
        return Measure("sum" if column.is_numeric and not different and not graded else "distinct", column)

    def _measured(self, cue: re.Match[str]) -> Column:
        """The column that an operation is about, where the question calls it something else."""
        amounts = [column for column in self.columns if column.is_numeric and not column.is_label]
        if _OF_AGE.fullmatch(cue[0]):
            return self._compared("older", ">")
        words = self._open_words()
        word = next((w for w in words if w.start() > cue.start()), words[-1] if words else None)
        if word is None or cue[0].lower() in ("cheapest", "longest", "shortest"):
            return amounts[0] if len(amounts) == 1 else self._column_for(cue[0], amounts)
        self._use(*word.span())
        return self._column_for(without_particle(word[0]), amounts)

    def _conditions(self, cues: list[re.Match[str]]) -> None:
        plan, found = self.plan, sorted(self.found, key=lambda pair: pair[0])
        for number, cue in enumerate(cues):
            if str(cue.lastgroup).startswith("rate"):
                if not found:
                    raise Unclear(cue[0])
                # "Survival rate of women" names it first; "what share of women survived" names it last.
                before = [
                    pair
                    for pair in found
                    if pair[0] < cue.start() and self.text[pair[0] : cue.start()].strip().count(" ") == 0
                ]
                found.remove(pair := (before or found)[-1])
                plan.measures.insert(number, Measure("rate", pair[1].column, pair[1]))
        for _, condition in found:
            same = next(
                (
                    c
                    for c in plan.conditions
                    if c.column is condition.column
                    and "=" in (c.sign, condition.sign)
                    and {c.sign, condition.sign} <= {"=", "≠"}
                ),
                None,
            )
            if same:  # "Seoul and Busan" are alternatives, and are shown side by side
                values = tuple(dict.fromkeys(_as_values(same) + _as_values(condition)))
                plan.conditions[plan.conditions.index(same)] = Condition(same.column, same.sign, values)
                plan.groups += [same.column] * (
                    same.sign == "=" and len(values) > 1 and same.column not in plan.groups
                )
            else:
                plan.conditions.append(condition)
        if (
            len(plan.conditions) > 1
            and re.search(r"\bor\b|또는|거나", self.rest)
            and len(plan.conditions) == len(found)
        ):
            raise Unclear("or")


def _as_values(condition: Condition) -> tuple[str, ...]:
    wanted = condition.wanted
    if isinstance(wanted, tuple):
        return wanted
    return tuple(value for value, number in condition.column.numbers.items() if number == wanted)
