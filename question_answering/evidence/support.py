"""Does a quote support a sentence? Checked in code: numbers, units, names, negation, direction and wording."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations

from question_answering.evidence.numbers import MONTHS, find_numbers
from question_answering.evidence.passages import Passage, coverage
from question_answering.evidence.words import language_of, names, terms

_WORDING = 0.7  # this share of a sentence's words must be in its quotes
_NEGATION = re.compile(
    r"\b(?:not(?! only)|no|never|neither|nor|none|cannot|unable|failed to)\b|n['’]t\b|않|아니|없|못[했하한 ]",
    re.IGNORECASE,
)
_OPPOSITES = [
    tuple(re.compile(side, re.IGNORECASE) for side in pair)
    for pair in (
        (
            r"\b(?:rose|ris(?:e[sn]?|ing)|increas\w+|gr[eo]w[sn]?|gain\w*|climb\w*|rais\w+|jump\w*)\b|증가|상승|늘었|올랐",
            r"\b(?:fell|fall\w*|decreas\w+|declin\w+|drop\w*|shr[aiu]nk|reduc\w+|lowered)\b|감소|하락|줄었|내렸",
        ),
        (
            r"\b(?:more|higher|larger|greater|above|over)\b|이상|초과",
            r"\b(?:less|fewer|lower|smaller|below|under)\b|이하|미만",
        ),
        (r"\b(?:highest|largest|biggest|maximum)\b|최대|최고", r"\b(?:lowest|smallest|minimum)\b|최소|최저"),
        (r"\b(?:before|earlier)\b|이전", r"\b(?:after|later)\b|이후"),
        (r"\b(?:won|wins?)\b|승리|우승", r"\b(?:lost|loses?)\b|패배"),
        (r"\b(?:born|birth)\b|태어|출생", r"\b(?:died|death)\b|사망"),
        (r"\b(?:opened|began|started)\b|시작", r"\b(?:closed|ended|stopped)\b|종료"),
        (r"\bnorth(?:ern)?\b|북쪽", r"\bsouth(?:ern)?\b|남쪽"),
        (r"\beast(?:ern)?\b|동쪽", r"\bwest(?:ern)?\b|서쪽"),
    )
]
_UNITS = {
    "points": r"percentage points?|%p|퍼센트 ?포인트",
    "%": r"%|per ?cent|퍼센트",
    "km": r"km|kilomet(?:er|re)s?|킬로미터",
    "mi": r"mi|miles?|마일",
    "cm": r"cm|centimet(?:er|re)s?",
    "mm": r"mm|millimet(?:er|re)s?",
    "m": r"m|met(?:er|re)s?|미터",
    "ft": r"ft|f[eo]{2}t|피트",
    "kg": r"kg|kilograms?|킬로그램",
    "mg": r"mg|milligrams?",
    "g": r"g|grams?|그램",
    "t": r"tonnes?|tons?|톤",
    "lb": r"lbs?",
    "C": r"°C|degrees Celsius",
    "F": r"°F|degrees Fahrenheit",
    "$": r"dollars?|USD|달러",
    "€": r"euros?|EUR|유로",
    "₩": r"won|KRW|원",
    "years": r"years?",
    "months": r"months?|개월",
    "days": r"days?",
    "hours": r"hours?|시간",
    "minutes": r"minutes?",
    "seconds": r"seconds?",
}
_UNIT = re.compile("[ -]?(?:" + "|".join(f"({pattern})" for pattern in _UNITS.values()) + ")(?![a-z])")
_FIGURE = re.compile(rf"\d[\d,.]*(?:{_UNIT.pattern})?")
_LINKING = frozenset(
    terms("however additionally furthermore moreover first second third finally overall mainly mean")
)


def quantities(text: str) -> list[tuple[Decimal, str]]:
    """Each number with its unit, or "" where it has none that we know."""
    found: list[tuple[Decimal, str]] = []
    for number in find_numbers(text):
        sign, unit = text[: number.start][-1:], _UNIT.match(text, number.end)
        name = list(_UNITS)[unit.lastindex - 1] if unit and unit.lastindex else ""
        if text[number.start : number.end].lower() != "one":
            negative = re.search(r"(?:^|[\s(])[-−]$", text[max(number.start - 2, 0) : number.start])
            found.append(
                (-number.value if negative else number.value, sign if sign in set("$€£₩¥") else name)
            )
    return found


def find_support(sentence: str, passages: Sequence[Passage], hinted: Sequence[Passage] = ()) -> list[Passage]:
    """The one or two passages that back the sentence, or none. `hinted` are those its writer cited."""
    foreign = [p for p in hinted if language_of(p.text) != language_of(sentence)]
    if not foreign and quantities(sentence):
        foreign = [p for p in passages if language_of(p.text) != language_of(sentence)]
    best = sorted(passages, key=lambda passage: -_coverage(sentence, [passage]))[:4]
    groups = [[passage] for passage in best] + [list(pair) for pair in combinations(best, 2)]
    # A second quote has to earn its place.
    for group in sorted(groups, key=lambda group: 0.15 * len(group) - _coverage(sentence, group)):
        if _coverage(sentence, group) >= _WORDING and agrees(sentence, group):
            return group
    # Across languages the wording cannot be compared, but numbers, Latin names, negation and direction can.
    return next(
        (group for group in [*([p] for p in foreign), foreign[:3]] if group and agrees(sentence, group)), []
    )


def _coverage(sentence: str, passages: Sequence[Passage]) -> float:
    """Figures and their units are left out: they have a stricter check of their own."""
    return coverage(set(terms(_FIGURE.sub(" ", sentence))) - _LINKING, passages)


def agrees(sentence: str, passages: Sequence[Passage]) -> bool:
    quote = " ".join(passage.text for passage in passages)
    given = quantities(" ".join([quote, *(passage.source.title for passage in passages)]))
    given += [
        (Decimal(number), "")
        for month, number in MONTHS.items()
        if month.title() in quote and "월" in sentence
    ]
    for value, unit in quantities(sentence):
        if not any(
            value == other and (unit == other_unit or "" in (unit, other_unit)) for other, other_unit in given
        ):
            return False
    for name in names(sentence):
        opens_sentence = sentence.startswith(name) and " " not in name
        if coverage(set(terms(name)), passages) < 1 and not (opens_sentence and _is_common(name)):
            return False
    if any(
        a.search(sentence) and b.search(quote) and not a.search(quote)
        for pair in _OPPOSITES
        for a, b in (pair, pair[::-1])
    ):
        return False
    return _same_polarity(sentence, quote)


def _is_common(word: str) -> bool:
    """The capital of a sentence's first word says nothing; its ending may."""
    return word.lower().endswith(("ly", "ing", "ed")) or not _LINKING.isdisjoint(terms(word))


def _same_polarity(sentence: str, quote: str) -> bool:
    if language_of(sentence) != language_of(quote):
        return bool(_NEGATION.search(sentence)) == bool(_NEGATION.search(quote))
    return all(
        _denied(one) & set(terms(other)) <= _denied(other, 4)
        for one, other in ((sentence, quote), (quote, sentence))
    ) and (not _NEGATION.search(sentence) or bool(_NEGATION.search(quote)))


def _denied(text: str, reach: int = 2) -> set[str]:
    """The words that a negation governs: after it in English, before it in Korean."""
    found = set()
    for match in _NEGATION.finditer(text):
        after = re.split(r"[,;.]| but ", text[match.end() :])[0]
        found.update(terms(after)[:reach] if match[0][0].isascii() else terms(text[: match.start()])[-reach:])
    return found
