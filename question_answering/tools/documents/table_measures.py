"""The figures that a question asks of a table, and the groups to give them for."""

import re
from dataclasses import dataclass

from question_answering.evidence.words import without_particle
from question_answering.tools.documents.columns import FEW_VALUES, Column, Condition
from question_answering.tools.documents.table_filters import BLANK, Filters
from question_answering.tools.documents.table_phrases import implied_by
from question_answering.tools.documents.table_words import Mention, Unclear, columns_like

_BY = re.compile(r"\b(?:(?:by|per|each|every|across|which)(?: the)?|what|어느|어떤|무슨|각) $", re.IGNORECASE)
_RANKS = re.compile(r"\b(?:which|what(?! (?:is|are|was|were)\b)) \w|어느|어디|가장|제일", re.IGNORECASE)
SOME = re.compile(r"\b(?:my|our|this|that|these|those|some|one|내|제|우리|저희|이|그) $", re.IGNORECASE)
_OF_AGE = re.compile("oldest|youngest|.*어[린려].*", re.IGNORECASE)
_OF_NUMBER = re.compile("most|fewest|least|.* [많적].*", re.IGNORECASE)
_OF_ROWS = re.compile(
    r"\b(?:many|of|most|fewest) (?:\w+ )?(?:rows|records|entries|people)\b|[건행]|데이터[가는] "
)
_LISTED = re.compile(r",? (?:and )?|[와과] |이?랑 ")
_ADDS_UP = ("revenue", "quantity", "amount", "profit", "total", "이익")


@dataclass(frozen=True, slots=True)
class Measure:
    operation: str
    column: Column | None = None
    condition: Condition | None = None  # for a rate


def operation_of(cue: re.Match[str]) -> str:
    return str(cue.lastgroup).rstrip("_")


class Measures(Filters):
    def __init__(self, question: str, columns: list[Column], subject: str, asked: str) -> None:
        super().__init__(question, columns, subject, asked)
        self.measures: list[Measure] = []
        self.groups: list[Column] = []
        self.order = ""
        self.ranks = bool(_RANKS.search(question))
        self.spent: list[Mention] = []

    def _ranked(self, cue: re.Match[str]) -> None:
        """In "the top region by revenue" and "the region with the most orders", regions are compared."""
        for mention in self.mentions:
            column = mention.column
            leads = re.fullmatch(r" (?:with|that has|has|had) the ", self.text[mention.end : cue.start()])
            follows = self.text[cue.end() : mention.start] == " " and not _BY.search(
                self.text[: self.mentions[0].start]
            )
            has_figure = _OF_NUMBER.fullmatch(cue[0]) or any(
                m.column.is_amount for m in self.mentions if m is not mention
            )
            is_kind = not column.is_amount or (column.is_graded and has_figure and not column.yes_and_no)
            if (leads or follows) and is_kind and column.is_repeated:
                self.mentions.remove(mention)
                self.groups.append(column)
                self.ranks = True
                return

    def _groups(self) -> None:
        for word in self._open_words():
            by = (
                _BY.search(self.text[: word.start()])
                and self.rest[word.end() : word.end() + 2].strip() != "-"
            )
            if by or re.fullmatch(r"\w+별로?", word[0]):
                few = [c for c in self.columns if len(c.values) < max(len(c.cells) / 2, FEW_VALUES)]
                self._mention(*word.span(), self._column_for(re.sub("별로?$", "", word[0]), few))
        end = -1
        for mention in list(self.mentions):
            column, before = mention.column, self.text[: mention.start].lower()
            listed = end >= 0 and re.fullmatch(r",? and |, ", self.text[end : mention.start])
            suffixed = re.match(r"\w*?(?:별|마다)|(?i:monthly|yearly)", self.text[mention.start :])
            ranks_by = self.groups and self.ranks and before.endswith("by ")
            is_figure = column.is_amount and (
                ranks_by or (before.endswith(("what ", "각 ")) and not column.is_graded)
            )
            if listed or suffixed or (_BY.search(before) and not is_figure):
                self.mentions.remove(mention)
                end = mention.end
                one_row_each = len(column.values) == len(column.cells) and before.endswith(
                    ("which ", "what ", "per ")
                )
                if not one_row_each and column not in self.groups:
                    self.groups.append(column)

    def _measures(self, cues: list[re.Match[str]]) -> None:
        for cue in cues:
            operation = operation_of(cue)
            if operation in ("max", "min") and self.groups and self.ranks:
                self.order = operation
                if not cues[1:]:
                    self.measures += self._ranking(cue)
                elif cues[2:] or len(self.text[cues[0].end() : cues[1].start()].split()) > 2:
                    raise Unclear(cue[0])  # which of the figures ranks the groups?
            elif operation == "count":
                self.measures += self._counts(cue)
            elif operation != "rate":
                self.measures += [Measure(operation, column) for column in self._measured(cue)]
        self.mentions = [mention for mention in self.mentions if mention not in self.spent]

    def _ranking(self, cue: re.Match[str]) -> list[Measure]:
        """The first of these figures puts the groups in order."""
        is_named = any(m.column.is_amount and not m.column.yes_and_no for m in self.mentions)
        is_implied = self._implied(self.asked) and not _OF_ROWS.search(self.text) and not self._quantity()
        if _OF_NUMBER.fullmatch(cue[0]) and not is_named and not is_implied:
            return self._counts(cue)
        column = self._measured(cue)[0]
        # A sum of prices or marks would favour the larger group.
        usual = "sum" if any(columns_like(word, [column]) for word in _ADDS_UP) else "average"
        return [Measure(usual, column)] * (not _OF_AGE.fullmatch(cue[0])) + [Measure(self.order, column)]

    def _counts(self, cue: re.Match[str]) -> list[Measure]:
        """Asking how many adds up a column of amounts, counts the values of another, or counts rows."""
        for mention in self.mentions if not BLANK.search(self.text) else ():
            column = mention.column
            between = re.fullmatch(r" (different |distinct |unique )?", self.text[cue.end() : mention.start])
            is_row = len(column.values) == len(column.cells) and not column.is_amount
            if between and not is_row and not column.yes_and_no:
                self.spent.append(mention)
                adds = column.is_amount and not between[1] and not column.is_graded
                return [Measure("sum" if adds else "distinct", column)]
        return [*(Measure("sum", column) for column in self._quantity()), Measure("count")]

    def _quantity(self) -> list[Column]:
        """A row may hold several of the laptops in "how many laptops?"."""
        named = [*self.groups, *(condition.column for _, condition in self.found)]
        of_goods = columns_like("product", named) or "quantity" in implied_by(self.asked)
        return (
            columns_like("quantity", self._amounts())[:1]
            if of_goods and not _OF_ROWS.search(self.text)
            else []
        )

    def _measured(self, cue: re.Match[str]) -> list[Column]:
        """The columns that an operation is about."""
        amounts = [m for m in self.mentions if m.column.is_amount]
        before = [m for m in amounts if self._adjoins(m.end, cue.start()) and not cue[0].isascii()]
        after = [m for m in amounts if m.start >= cue.start()]
        after = [m for m in after if not m.column.yes_and_no] or after
        # In "average ticket price", it is the price that is averaged.
        leading = [m for m in self.mentions if any(self.text[m.end : n.start] == " " for n in after)]
        # In "what did a ticket cost on average", the verb says what is averaged.
        earlier = [m for m in amounts[::-1] if self._implied(self.asked) in (None, m.column)]
        chosen = (before or [m for m in after if m not in leading] or earlier)[:1]
        if not chosen or (_OF_AGE.fullmatch(cue[0]) and chosen[0].column.yes_and_no):
            return [self._unnamed(cue)]
        for mention in amounts[::-1] if before else amounts:  # "height and weight"
            first, second = (mention, chosen[-1]) if before else (chosen[-1], mention)
            if _LISTED.fullmatch(self.text[first.end : second.start]) and not SOME.search(
                self.text[: first.start]
            ):
                chosen.append(mention)
        self.spent += chosen + [m for m in leading if not m.column.yes_and_no and not m.column.is_graded]
        return [mention.column for mention in amounts if mention in chosen]

    def _unnamed(self, cue: re.Match[str]) -> Column:
        """The column that an operation is about, where the question calls it something else."""
        if _OF_AGE.fullmatch(cue[0]):
            return self._age(cue[0])
        if implied := self._implied(self.asked):
            return implied
        if named := next((m for m in self.mentions if self._adjoins(cue.end(), m.start)), None):
            raise Unclear(self.text[cue.start() : named.end])  # it holds no numbers
        amounts, words = self._amounts(), self._open_words()
        word = next((w for w in words if w.start() > cue.start()), words[-1] if words else None)
        if word is None or cue[0].lower() in ("cheapest", "longest", "shortest"):
            return amounts[0] if len(amounts) == 1 else self._column_for(cue[0], amounts)
        self._use(*word.span())
        return self._column_for(without_particle(word[0]), amounts)
