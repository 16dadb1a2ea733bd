"""What a question asks of a table. Words that name a column or a value are matched in code; for any other,
the model picks from the table's own columns and values, and the report says what it took the word to mean.
"""

import calendar
import re
from dataclasses import dataclass, field
from decimal import Decimal

from question_answering.asking import OneOf, Role
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.words import STOP_WORDS, keywords, language_of, plain, terms, without_particle
from question_answering.run import current_run
from question_answering.tools.documents.columns import Column, Condition
from question_answering.tools.english import model_knows

OPERATION = re.compile(
    r"\b(?:(?P<count>how many|(?:total )?number of|count)|(?P<average>average|mean|avg)|(?P<median>median)"
    r"|(?P<sum>total|sum|add up|how much)|(?P<rate>rate|percent(?:age)?|share|proportion|fraction)"
    r"|(?P<max>max(?:imum)?|highest|largest|biggest|greatest|(?<!at )most|oldest|longest)"
    r"|(?P<min>min(?:imum)?|lowest|smallest|(?<!at )least|fewest|youngest|cheapest|shortest))s?\b"
    r"|(?P<count_>(?:총 )?몇 ?[명개건행줄]?|개수|건수|인원수?|(?<= )수(?=[는를가]|\W*$))|(?P<average_>평균)|(?P<median_>중[앙간]값)"
    r"|(?P<sum_>합계|총합|총액|(?<!\w)총|(?<= )합(?=[은을이]))|(?P<rate_>비율|비중|[율률])"
    r"|(?P<max_>최[대댓고]값?|(?:가장|제일) (?:높|많|큰|비싼)\w*)|(?P<min_>최[소솟저]값?|(?:가장|제일) (?:낮|적|작|싼|어린)\w*)",
    re.IGNORECASE,
)
ABOUT_TABLE = re.compile(
    r"\b(?:rows?|records|entries|files?|tables?|(?:spread)?sheets?|csv|xlsx|data(?:set)?|columns?)\b|파일|시트|데이터|(?<!\w)[행표](?:[이은의에수]|\b)",
    re.IGNORECASE,
)
_IDLE = re.compile(
    r"use|using|give|show|find|calculate|compute|get|overall|altogether|values?|whole|people|compare|versus|vs|per|"
    r"every|across|grouped|broken|split|different|distinct|unique|years?|old|aged|attached|uploaded|among|contains?|"
    r"사람\w*|전체|모두|계산\w*|구해\w*|보여\w*|[있인된되한했하]\w*|이야|이고|이랑|중에?서?|각각?|기준\w*|\w|에서|으로|별로|인가요?|입니까",
    re.IGNORECASE,
)
_BY = re.compile(r"\b(?:by|per|each|every|across|which) (?:the )?$", re.IGNORECASE)
_NOT_BEFORE = re.compile(r"(?:\b(?:not|non|except|excluding|without|outside|other than)|n't)\W(?:(?:in|from|of|for|a|the) )*$", re.IGNORECASE)
_NOT_AFTER = re.compile(r"\w{0,2} ?(?:제외|빼고|아닌|않|못)")
_BLANK = re.compile(r"\b(?:missing|blank|empty)\b|결측\w*|빈 ?[칸값]?|비어", re.IGNORECASE)
_SIGNS = (  # (sign, the words before a number, the words after it)
    ("≥", r"at least|no less than|since|>=|≥", r"or (?:more|older|above|over|higher|later)|and (?:over|above|older|up)|이상|이후|부터"),
    ("≤", r"at most|no more than|up to|until|<=|≤", r"or (?:less|fewer|younger|below|under|lower)|and (?:under|below)|이하|까지"),
    (">", r"(?:more|greater|higher|larger|older|longer) than|over|above|after|exceed\w*|>", r"초과|넘\w*|보다 (?:큰|많|높)\w*"),
    ("<", r"(?:less|fewer|lower|smaller|younger|cheaper) than|under|below|before|<", r"미만|이전|보다 (?:작|적|낮)\w*"),
)
_OPPOSITE = {"=": "≠", ">": "≤", "<": "≥", "≥": "<", "≤": ">"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BEYOND = re.compile(r"\b(?:correlat\w+|deviation|variance|percentile|growth|difference|weighted|ratio|top \d+)\b|표준 ?편차|상관|증가율|분산", re.IGNORECASE)
NONE = "none"
_FEW_VALUES = 12
_SURE = 0.5

MATCHER = Role(
    "matcher",
    f"Pick the option that means the same as the word. If no option does, reply {NONE}.",
    (
        ("Options: Town, Wage, Born\nWord: salary", "Wage"),
        ("Options: Paid = 1, Paid = 0, Pet = cat, Pet = dog\nWord: bought", NONE),
        ("Options: Paid = 1, Paid = 0, Pet = cat, Pet = dog\nWord: puppies", "Pet = dog"),
        ("Options: Size, Height, Cost\nWord: colour", NONE),
        ("Options: Won = 1, Won = 0, Side = home, Side = away\nWord: lost", "Won = 0"),
        ("Options: Won = 1, Won = 0, Side = home, Side = away\nWord: games", NONE),
    ),
)


class Unclear(Exception):
    """The words of the question that cannot be put in terms of the table."""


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
    unused: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Mention:
    start: int
    end: int
    column: Column


def words_of(name: str) -> str:
    """ "UnitPrice (USD)" as "unit price"."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)[(\[].*[)\]]$", " ", name))


def is_like(word: str, column_name: str) -> bool:
    stems, name = terms(word), words_of(column_name)
    if not word.isascii():
        return len(word) > 1 and without_particle(word).removesuffix("별") in name
    return bool(stems) and (stems[0] in terms(name) or (len(stems[0]) > 3 and name.endswith(stems[0])))


class Planner:
    """Each step blanks out the words that it has understood, so that none is used twice or lost."""

    def __init__(self, question: str, columns: list[Column]) -> None:
        self.text = self.rest = question
        self.columns = columns
        self.plan = Plan()
        self.mentions: list[_Mention] = []
        self.found: list[tuple[int, Condition]] = []

    def read(self) -> Plan:
        self._full_names()
        if beyond := _BEYOND.search(self.rest):
            raise Unclear(beyond[0])
        cues = list(OPERATION.finditer(self.rest)) or list(OPERATION.finditer(self.text))[:1]
        for cue in cues:
            self._use(*cue.span())
        self._values()
        for word in ABOUT_TABLE.finditer(self.rest):
            self._use(*word.span())
        self._partial_names()
        self._numbers()
        self._groups()
        self._measures(cues)
        self._blanks_and_flags()
        self._other_words()
        self._conditions(cues)
        return self.plan

    def _use(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + " " * (end - start) + self.rest[end:]

    def _open_words(self) -> list[re.Match[str]]:
        words = re.finditer(r"\w+(?:'\w+)?", self.rest)
        return [w for w in words if keywords(w[0]) and not _IDLE.fullmatch(w[0]) and not w[0].endswith("n't")]

    def _mention(self, start: int, end: int, column: Column) -> None:
        self.mentions = sorted([*self.mentions, _Mention(start, end, column)], key=lambda m: m.start)
        self._use(start, end)

    def _ask(self, word: str, options: list[str]) -> str | None:
        if not options or not model_knows(language_of(word)):
            return None
        prompt = f"Options: {', '.join(options[:80])}\nWord: {word}"
        reply = current_run().model.ask(MATCHER, prompt, OneOf((*options[:80], NONE)))
        if reply.text == NONE or (reply.confidence or 1) < _SURE:
            return None
        self.plan.meanings[word] = reply.text
        return reply.text

    def _column_for(self, word: str, columns: list[Column]) -> Column:
        name = self._ask(word, [column.name for column in columns])
        if name is None:
            raise Unclear(word)
        return next(column for column in columns if column.name == name)

    def _full_names(self) -> None:
        for column in sorted(self.columns, key=lambda column: -len(column.name)):
            spellings = {plain(column.name), words_of(column.name)} - STOP_WORDS - {""}
            patterns = [r"[\W_]*".join(map(re.escape, name.split())) for name in sorted(spellings, key=len, reverse=True)]
            if column.part_of_date:
                patterns = [r"(?<=by )year|(?<=per )year|(?<=each )year|(?<=which )year|yearly|연도|년도" if column.part_of_date == "year" else r"month(?:ly)?|월(?=별)"]
            for found in re.finditer(rf"(?<![a-z0-9])(?:{'|'.join(patterns) or '(?!)'})(?:e?s)?(?![a-z0-9])", self.rest, re.IGNORECASE):
                # In "total price", "total" is the operation even if there is a column of that name.
                if not (OPERATION.fullmatch(found[0]) and len(OPERATION.findall(self.text)) == 1 and self._names_amount(found.end())):
                    self._mention(*found.span(), column)

    def _names_amount(self, start: int) -> bool:
        return any(is_like(word, c.name) for word in keywords(self.text[start:])[:1] for c in self.columns if c.is_numeric)

    def _values(self) -> None:
        words = list(re.finditer(r"[^\W_]+", self.rest))
        asked = set(terms(self.rest))
        known: dict[str, list[tuple[Column, str]]] = {}
        for column in self.columns:
            for value in column.values if not column.is_numeric and not column.part_of_date and len(column.values) <= 50_000 else ():
                if len(value) < 80 and asked.issuperset(terms(value)):
                    known.setdefault(plain(value), []).append((column, value))
        for size in range(8, 0, -1):
            for first, last in zip(words, words[size - 1 :], strict=False):
                phrase = plain(self.rest[first.start() : last.end()])
                forms = phrase, phrase.removesuffix("s"), without_particle(phrase), re.sub("(?:인|만|이고|이랑|이면서)$", "", phrase)
                holders = next((known[form] for form in forms if form in known), [])
                beside = [m for m in self.mentions if self._adjoins(m.end, first.start()) or self._adjoins(last.end(), m.start)]
                pairs = [(m, value) for m in beside for column, value in holders if column is m.column]
                if self.rest[first.start()] == " " or self.rest[last.end() - 1] == " " or not holders:
                    continue
                if pairs and (phrase not in STOP_WORDS or pairs[0][0].end <= first.start()):
                    self.mentions.remove(pairs[0][0])
                    holders = [(pairs[0][0].column, pairs[0][1])]
                elif phrase in STOP_WORDS and not (first[0].isupper() and len(phrase) > 1) or (len(phrase) < 2 and phrase.isascii() and not first[0].isupper()):
                    continue
                self._require(first.start(), last.end(), holders[0][0], "=", (holders[0][1],))

    def _adjoins(self, end: int, start: int) -> bool:
        between = r"(?:[이가은는의]|[\s:=\"'$€£₩-]|\b(?:is|was|are|of|at|in|from|the|not|equals?|to)\b)*"
        return end <= start and bool(re.fullmatch(between, self.text[end:start], re.IGNORECASE))

    def _require(self, start: int, end: int, column: Column, sign: str, wanted: tuple[str, ...] | Decimal) -> None:
        before, after = _NOT_BEFORE.search(self.text[:start]), _NOT_AFTER.match(self.text, end)
        self._use(before.start() if before else start, after.end() if after else end)
        self.found.append((start, Condition(column, _OPPOSITE[sign] if before or after else sign, wanted)))

    def _partial_names(self) -> None:
        for word in self._open_words():
            alike = [c for c in self.columns if not c.part_of_date and is_like(word[0], c.name)]
            if alike:
                self._mention(*word.span(), alike[0] if len(alike) == 1 else self._column_for(word[0], alike))

    def _numbers(self) -> None:
        dates = {column.part_of_date or column.name.lower(): column for column in self.columns}
        months = "|".join(calendar.month_name[1:])
        for found in re.finditer(rf"\b({months})\b|(\d\d?)월", self.rest) if "month" in dates else ():
            month = int(found[2] or list(calendar.month_name).index(found[1]))
            values = tuple(sorted(v for v in dates["month"].values if re.search(rf"(?:^|-)0?{month}$", v)))
            if not values or re.search(r"(?:before|after|since|until|between|from|to) $", self.text[: found.start()]):
                raise Unclear(found[0])
            self._require(*found.span(), dates["month"], "=", values)
        spans = [(n.start, n.end, n.value) for n in find_numbers(self.rest)]
        spans += [(*f.span(), Decimal(_ORDINALS.index(f[0].lower()) + 1)) for f in re.finditer(rf"(?i)\b(?:{'|'.join(_ORDINALS)})\b", self.rest)]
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
            near = [m for m in self.mentions if m.column.is_numeric and (self._adjoins(m.end, start) or self._adjoins(end, m.start))]
            near = [m for m in near if not m.column.yes_and_no or (m.end <= start and value in (0, 1))]
            is_year = 1900 <= value <= 2100 and "," not in self.text[start:end] and "year" in dates
            near = [m for m in near if str(value) in m.column.numbers or sign != "=" or not self.text[m.end : start].strip(" =")]
            if is_year and not (near and re.search(r"[<>]|than|over|under|above|below|이[상하]", self.text[start:end])):
                column = dates["year"]
            elif near:
                column = near[0].column
                if not re.search(rf"(?:{OPERATION.pattern}) $", self.text[: near[0].start], re.IGNORECASE):
                    self.mentions.remove(near[0])
            elif not (column and re.fullmatch(r"\W*(?:and|or|but|vs)?\W*", self.text[previous_end:start])):
                column = self._compared(self.text[start:end], sign)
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
        amounts = [column for column in self.columns if column.is_numeric and not column.is_label and not column.yes_and_no]
        ages = [column for column in amounts if re.search(r"\bage\b|나이|연령", words_of(column.name))]
        if ages and re.search(r"older|younger|years?|[세살]", words):
            return ages[0]
        if sign == "=":
            raise Unclear(words)
        return self._column_for(words.strip(), amounts)

    def _groups(self) -> None:
        for word in self._open_words():
            after_by = _BY.search(self.text[: word.start()]) and self.rest[word.end() : word.end() + 2].strip() != "-"
            if after_by or re.fullmatch(r"\w+별로?", word[0]):
                few = [column for column in self.columns if len(column.values) < max(len(column.cells) / 2, _FEW_VALUES)]
                self._mention(*word.span(), self._column_for(re.sub("별로?$", "", word[0]), few))
        end = -1
        for mention in list(self.mentions):
            listed = end >= 0 and re.fullmatch(r",? (?:and )?", self.text[end : mention.start])
            korean = re.match(r"\w*?(?:별|마다)", self.text[mention.start :]) or self.text[mention.start : mention.end].endswith(("monthly", "yearly"))
            one_row_each = len(mention.column.values) == len(mention.column.cells) and self.text[: mention.start].lower().endswith(("which ", "per "))
            if listed or korean or _BY.search(self.text[: mention.start]):
                self.mentions.remove(mention)
                end = mention.end
                if not one_row_each and mention.column not in self.plan.groups:
                    self.plan.groups.append(mention.column)

    def _measures(self, cues: list[re.Match[str]]) -> None:
        spent: list[_Mention] = []
        for cue, following in zip(cues, [*cues[1:], None], strict=True):
            operation = str(cue.lastgroup).rstrip("_")
            if operation in ("max", "min") and self.plan.groups:
                ranks = re.search(r"\bwhich\b|어느|어디|가장|제일", self.text, re.IGNORECASE)
                if ranks:
                    self.plan.order = operation
                    if len(cues) > 1:
                        continue
                    operation = "count" if cue[0].lower() in ("most", "fewest", "least") else "sum" if re.search("highest|lowest|largest|가장|제일", cue[0]) else operation
            if operation == "rate":
                continue
            amounts = [m for m in self.mentions if m.column.is_numeric and not m.column.is_label]
            if operation == "count":
                counted = next((m for m in self.mentions if re.fullmatch(r" (?:different |distinct |unique )?", self.text[cue.end() : m.start])), None)
                self.plan.measures.append(self._count(counted))
                spent += [counted] if counted and self.plan.measures[-1].column else []
                continue
            before = [m for m in amounts if self._adjoins(m.end, cue.start()) and not cue[0].isascii()]
            after = [m for m in amounts if m.start >= cue.start()]
            after = [m for m in after if not m.column.yes_and_no] or after
            chosen = (before or after or amounts[::-1])[:1]
            for mention in after[1:] if chosen == after[:1] else ():
                if re.fullmatch(r",? (?:and )?|[와과] |이?랑 ", self.text[chosen[-1].end : mention.start]):
                    chosen.append(mention)
            spent += chosen
            columns = [mention.column for mention in chosen] or [self._measured(cue)]
            self.plan.measures += [Measure(operation, column) for column in columns]
        self.mentions = [mention for mention in self.mentions if mention not in spent]

    def _count(self, counted: _Mention | None) -> Measure:
        """ "How many units" adds a column up, "how many cities" counts its values, and all else counts rows."""
        if not counted or counted.column.yes_and_no or _BLANK.search(self.text):
            return Measure("count")
        column = counted.column
        if len(column.values) == len(column.cells) and (column.is_label or not column.is_numeric):
            return Measure("count")
        different = counted.start > 0 and re.search(r"(?:different|distinct|unique) $", self.text[: counted.start])
        graded = len(column.values) <= _FEW_VALUES < len(column.cells) / 10 and not re.search("[^s]s$|qty|quantity|count", column.name.lower()) or column.is_label
        return Measure("sum" if column.is_numeric and not different and not graded else "distinct", column)

    def _measured(self, cue: re.Match[str]) -> Column:
        """The column that an operation is about, where the question calls it something else."""
        amounts = [column for column in self.columns if column.is_numeric and not column.is_label]
        if re.fullmatch("oldest|youngest|.*어린", cue[0], re.IGNORECASE):
            return self._compared("older", ">")
        words = self._open_words()
        word = next((w for w in words if w.start() > cue.start()), words[-1] if words else None)
        if word is None or cue[0].lower() in ("cheapest", "longest", "shortest"):
            return amounts[0] if len(amounts) == 1 else self._column_for(cue[0], amounts)
        self._use(*word.span())
        return self._column_for(without_particle(word[0]), amounts)

    def _blanks_and_flags(self) -> None:
        if (blank := _BLANK.search(self.rest)) and self.mentions:
            nearest = min(self.mentions, key=lambda m: (m.column.is_label, abs(m.start - blank.start())))
            self.mentions.remove(nearest)
            self._require(*blank.span(), nearest.column, "=", ("",))
        for mention in self.mentions:
            if mention.column.yes_and_no:
                self._require(mention.start, mention.end, mention.column, "=", mention.column.yes_and_no[:1])

    def _other_words(self) -> None:
        options = {
            f"{column.name} = {value}": (column, value)
            for column in self.columns
            if column.yes_and_no or (not column.is_numeric and not column.part_of_date and len(column.values) <= _FEW_VALUES)
            for value in column.values
        }
        for word in self._open_words():
            if word[0][0].isupper() and word.start() > 0:
                raise Unclear(word[0])
            if choice := self._ask(without_particle(word[0]), list(options)):
                self._require(*word.span(), options[choice][0], "=", (options[choice][1],))
            else:
                self.plan.unused.append(without_particle(word[0]))
        if lost := re.search(r"\b(?:not|no|never|except|without)\b|n't", self.rest, re.IGNORECASE):
            raise Unclear(self.text[lost.start() :].strip("?. "))

    def _conditions(self, cues: list[re.Match[str]]) -> None:
        plan, found = self.plan, sorted(self.found, key=lambda pair: pair[0])
        for number, cue in enumerate(cues):
            if str(cue.lastgroup).startswith("rate"):
                if not found:
                    raise Unclear(" ".join([*plan.unused, cue[0]]))
                # "Survival rate of women" names it first; "what share of women survived" names it last.
                before = [pair for pair in found if pair[0] < cue.start() and self.text[pair[0] : cue.start()].strip().count(" ") == 0]
                found.remove(pair := (before or found)[-1])
                plan.measures.insert(number, Measure("rate", pair[1].column, pair[1]))
        for _, condition in found:
            same = next((c for c in plan.conditions if c.column is condition.column and "=" in (c.sign, condition.sign) and {c.sign, condition.sign} <= {"=", "≠"}), None)
            if same:  # "Seoul and Busan" are alternatives, and are shown side by side
                values = tuple(dict.fromkeys(_as_values(same) + _as_values(condition)))
                plan.conditions[plan.conditions.index(same)] = Condition(same.column, same.sign, values)
                plan.groups += [same.column] * (same.sign == "=" and len(values) > 1 and same.column not in plan.groups)
            else:
                plan.conditions.append(condition)
        if len(plan.conditions) > 1 and re.search(r"\bor\b|또는|거나", self.rest) and len(plan.conditions) == len(found):
            raise Unclear("or")


def _as_values(condition: Condition) -> tuple[str, ...]:
    wanted = condition.wanted
    if isinstance(wanted, tuple):
        return wanted
    return tuple(value for value, number in condition.column.numbers.items() if number == wanted)
