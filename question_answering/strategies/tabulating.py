"""Comparisons that code can put in a table, with a quote behind every cell."""

import re
from collections.abc import Sequence

from question_answering.evidence.layout import facts_of, source_on
from question_answering.evidence.numbers import CURRENCIES, find_dates, quantities
from question_answering.evidence.passages import Passage, coverage
from question_answering.evidence.words import mentions, named_terms, names, terms
from question_answering.strategies.answer import without_marks
from question_answering.strategies.inquiry import Inquiry

_ROWS = 8
_MONEY = "price|cost|fee|salary|revenue"
_MEASURE = f"{_MONEY}|population|height|length|area|capacity|gdp"
_FIGURE_FOR_EACH = re.compile(
    rf"(?i)(?:compare |what(?:'s| is| are| was) )?(?:the )?"
    rf"(?P<what>(?:\S+ ){{0,5}}?(?P<measure>{_MEASURE})s?) "
    r"(?:of|on|in|for|at) (?P<subjects>[^,:?]{1,60}? (?:vs\.?|versus) [^,:?]{1,200}?)(?: in (?P<year>\d{4}))?"
    r"(?:, (?P<only>[^,]{1,40}) only)?(?:, (?:as |in )?(?:a )?table(?: pls| please)?)?\W*"
)
_PER_ITEM = re.compile(r"(?i)\beach\b|(?:\bper |/ ?)(?!hour|hr|day|week|month|year)[a-z]")


def set_side_by_side(inquiry: Inquiry, sides: Sequence[str]) -> list[Passage]:
    """The facts that the sources on both sides give. Returns the rows that it used."""
    sources = list(dict.fromkeys(filter(None, (source_on(side, inquiry.evidence.sources) for side in sides))))
    if len(sources) != 2:
        return []
    both = [facts_of(source) for source in sources]
    shared = [name for name in both[0] if name in both[1]][:_ROWS]
    if len(shared) < 2:
        return []

    def cell(fact: Passage) -> str:
        return inquiry.answer.backed(fact.text.partition(": ")[2], [fact])

    rows = [[without_marks(name), *(cell(facts[name]) for facts in both)] for name in shared]
    _draw(inquiry, ["", *(source.title for source in sources)], rows)
    return [facts[name] for facts in both for name in shared]


def figure_for_each(inquiry: Inquiry) -> bool:
    """For "population of Oslo vs Bergen vs Porto". Returns whether the request was one, and had an answer."""
    if not (asked := _FIGURE_FOR_EACH.fullmatch(inquiry.question)):
        return False
    subjects = re.split(r"(?i) (?:vs\.?|versus) ", asked["subjects"].rstrip(". "))[:_ROWS]
    queries = {subject: f"{subject} {asked['what']} {_condition(asked)}".strip() for subject in subjects}
    inquiry.search_again(queries.values())
    found = {
        subject: next(
            (e.passage for e in inquiry.rank(query) if _gives(e.passage, subject, subjects, asked)), None
        )
        for subject, query in queries.items()
    }
    if not any(found.values()):
        return False
    rows = []
    for subject, passage in found.items():
        said, source = inquiry.sentence("no_figure"), ""
        if passage:
            said = inquiry.answer.backed(passage.text, [passage]) + _for_one(inquiry, passage, asked["what"])
            source = f"{passage.source.title} {passage.source.retrieved[:10]}"
        rows.append([without_marks(subject), said, without_marks(source)])
    _draw(inquiry, ["", asked["what"], inquiry.sentence("retrieved")], rows)
    return True


def _condition(asked: re.Match[str]) -> str:
    return " ".join(filter(None, asked.group("only", "year")))


def _gives(passage: Passage, subject: str, subjects: Sequence[str], asked: re.Match[str]) -> bool:
    """A sentence that names only another of the subjects is about that one, whatever its page is called."""
    named = _named(passage.text, subjects) or _named(passage.source.title, subjects)
    wanted = {*named_terms(asked["what"]), *terms(_condition(asked))}
    if re.fullmatch(_MONEY, asked["measure"], re.IGNORECASE):
        has_figure = any(unit in CURRENCIES for _, unit in quantities(passage.text))
    else:
        in_dates = sum(len(date.value[::2]) for date in find_dates(passage.text))  # a year, and perhaps a day
        has_figure = sum(unit != "%" for _, unit in quantities(passage.text)) > in_dates
        wanted.update(terms(asked["measure"]))
    return subject in named and has_figure and coverage(wanted, [passage]) == 1


def _named(text: str, subjects: Sequence[str]) -> list[str]:
    """A "Model 8 Pro" is no "Model 8"."""
    found = [subject for subject in subjects if mentions(text, subject)]
    return [one for one in found if not any(one != other and mentions(other, one) for other in found)]


def _for_one(inquiry: Inquiry, passage: Passage, what: str) -> str:
    """A price for several of the thing asked about is divided, so that the rows compare."""
    prices = [(value, unit) for value, unit in quantities(passage.text) if unit in CURRENCIES]
    things = "|".join(map(re.escape, names(what)))
    counted = things and re.search(
        rf"(?:^|\b[a-z]+ |[:(] ?)([2-9]|[1-9]\d) ?[x×]? (?:{things})\b", passage.text
    )
    if not counted or counted[1] in terms(what) or len(prices) != 1 or _PER_ITEM.search(passage.text):
        return ""
    (price, currency), count = prices[0], int(counted[1])
    share = f"{currency}{price / count:,.2f}"
    inquiry.toolbox.note("compare", f"{currency}{price:,} / {count}", share)
    return " " + inquiry.sentence("for_one", f"{currency}{price:,} / {count} = {share}")


def _draw(inquiry: Inquiry, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[without_marks(name) for name in header], ["---"] * len(header), *rows]
    escaped = ([re.sub(r"[\\|]", r"\\\g<0>", cell) for cell in line] for line in lines)
    inquiry.answer.paragraph("\n".join(f"| {' | '.join(line)} |" for line in escaped))
