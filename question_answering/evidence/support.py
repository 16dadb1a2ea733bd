"""Does a quote support a sentence? Checked in code: numbers, units, names, negation, direction, cause and wording."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise, permutations

from question_answering.evidence.numbers import MONTHS, UNIT, quantities
from question_answering.evidence.passages import Passage, coverage
from question_answering.evidence.words import names, terms

# The share of a sentence's words that must be in its quotes. A translation or a simplification has to stray more.
CLOSE, FREE = 0.85, 0.75
_NEGATION = re.compile(
    r"\b(?:not(?! only)|no|never|neither|nor|none|cannot|unable|failed to)\b|n['’]t\b|않|아니|없|못[했하한 ]",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:claim\w+ that|alleg\w+|falsely|myth|rumou?r\w*|supposed\w*|purported\w*|"
    r"arguably|believed to|reportedly|(?-i:may|might|could))\b|주장|소문",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"\b(?:correct|incorrect|wrong|best|worst|always|all|every|most|only|proven?)\b", re.IGNORECASE
)
_BECAUSE = r"because|due to|owing to|caus\w+|led to|leading to|result\w*|thus|therefore|때문"
_CAUSE = re.compile(rf"\b(?:{_BECAUSE})", re.IGNORECASE)
_SOME_CAUSE = re.compile(
    rf"\b(?:{_BECAUSE}|so|since|reason\w*|factor\w*|attribut\w+|trigger\w*|spark\w*|response|basis|by \w+ing)\b|때문|인해",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[;.] | (?:and|but|while|whereas) ")
_RANGE = re.compile(r"\bfrom \W?(\d+(?:[,.]\d+)*)\D{0,20} to \W?(\d+(?:[,.]\d+)*)")
_SYMMETRIC = re.compile(r",| (?:and|or|is|was|married|met|borders) ")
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
        (r"\bup\b", r"\bdown\b"),
        (r"\bwith\b", r"\bwithout\b"),
        (r"\b(?:before|earlier)\b|이전", r"\b(?:after|later)\b|이후"),
        (r"\b(?:won|wins?)\b|승리|우승", r"\b(?:lost|loses?)\b|패배"),
        (r"\b(?:born|birth)\b|태어|출생", r"\b(?:died|death)\b|사망"),
        (r"\b(?:opened|began|started)\b|시작", r"\b(?:closed|ended|stopped)\b|종료"),
        (r"\b(?:safe|harmless)\b|안전", r"\b(?:unsafe|dangerous|harmful)\b|위험"),
        (
            r"\b(?:legal|allow\w*|approv\w+|accept\w*)\b|허용|승인",
            r"\b(?:illegal|ban(?:s|ned)?|reject\w*)\b|금지|거부",
        ),
        (r"\b(?:better|improv\w+|effective)\b|개선", r"\b(?:worse\w*|ineffective)\b|악화"),
        (r"\bnorth(?:ern)?\b|북쪽", r"\bsouth(?:ern)?\b|남쪽"),
        (r"\beast(?:ern)?\b|동쪽", r"\bwest(?:ern)?\b|서쪽"),
    )
]
_FIGURE = re.compile(rf"\d[\d,.]*(?:{UNIT.pattern})?")
_LINKING = frozenset(
    terms("however additionally furthermore moreover first second third finally overall mainly mean")
)


def find_support(sentence: str, passages: Sequence[Passage], wording: float = CLOSE) -> list[Passage]:
    """The passages that back the sentence as a whole, or else each of its clauses. None if any is unbacked."""
    if whole := _one_place(sentence, passages, wording):
        return whole
    clauses = re.split(r"; |, (?:and|but|while|whereas) ", sentence)
    found = [_one_place(clause, passages, wording) for clause in clauses if len(clauses) > 1]
    return list(dict.fromkeys(passage for group in found for passage in group)) if all(found) else []


def closest(sentence: str, passages: Sequence[Passage]) -> Passage | None:
    """The passage that an unbacked sentence seems to have been written from."""
    best = max(passages, key=lambda passage: _coverage(sentence, [passage]))
    return best if _coverage(sentence, [best]) >= 0.5 and figures_agree(sentence, [best]) else None


def _one_place(claim: str, passages: Sequence[Passage], wording: float) -> list[Passage]:
    """One passage, or two neighbours. Words gathered from far apart can be made to say anything."""
    groups = [[passage] for passage in passages]
    groups += [
        [a, b] for a, b in permutations(passages, 2) if b.index == a.index + 1 and a.source == b.source
    ]
    # A second quote has to earn its place.
    for group in sorted(groups, key=lambda group: 0.15 * len(group) - _coverage(claim, group))[:3]:
        if _coverage(claim, group) < wording:
            continue
        # A neighbour may lend words, but its date or figure belongs to another event.
        main = max(group, key=lambda passage: _coverage(claim, [passage]))
        if figures_agree(claim, [main]) and _agrees(claim, group):
            return group
    return []


def _coverage(sentence: str, passages: Sequence[Passage]) -> float:
    """Figures and their units are left out: they have a stricter check of their own."""
    return coverage(set(terms(_FIGURE.sub(" ", sentence))) - _LINKING, passages)


def figures_agree(sentence: str, passages: Sequence[Passage]) -> bool:
    """Every number of the sentence stands in the quotes, with the same unit, in whatever language."""
    quote = " ".join(text for passage in passages for text in (passage.text, passage.source.title))
    given = quantities(quote)
    given += [(Decimal(n), "") for month, n in MONTHS.items() if month.title() in quote and "월" in sentence]
    return all(
        any(
            value == other and (unit == other_unit or "" in (unit, other_unit)) for other, other_unit in given
        )
        for value, unit in quantities(sentence)
    )


def _agrees(sentence: str, passages: Sequence[Passage]) -> bool:
    quote = " ".join(passage.text for passage in passages)
    subjects = names(sentence) + re.findall(r"^[가-힣]{2,}?(?=[은는이가] )", sentence)
    return (
        all(
            coverage(set(terms(name)), passages) == 1
            or (sentence.startswith(f"{name} ") and _is_common(name))
            for name in subjects
        )
        and all(_clause_agrees(clause, quote) for clause in _CLAUSE.split(sentence))
        and _same_polarity(sentence, quote)
        and not _swaps_roles(sentence, quote)
        and set(_VERDICT.findall(sentence.lower())) <= set(_VERDICT.findall(quote.lower()))
        and not _swaps_ends(sentence, quote)
        and bool(_SOME_CAUSE.search(quote) or not _CAUSE.search(sentence))
        and bool(_HEDGE.search(sentence) or not _HEDGE.search(quote))
    )


def _clause_agrees(clause: str, quote: str) -> bool:
    """A quote with parallel clauses ("rose in Asia and fell in Europe") backs only what one of them says."""
    parts = _CLAUSE.split(quote)
    figures = [{value for value, _ in quantities(text)} for text in (clause, *parts)]
    if sum(len(found) > 1 for found in figures[1:]) > 1 and not any(
        figures[0] <= found for found in figures[1:]
    ):
        return False
    for one, other in (order for pair in _OPPOSITES for order in (pair, pair[::-1])):
        if one.search(clause) and (
            against := [part for part in parts if other.search(part) and not one.search(part)]
        ):
            words = set(terms(one.sub("", clause)))
            overlap = {part: len(words.intersection(terms(part))) for part in parts}
            if max(overlap[part] for part in against) > max(
                (overlap[p] for p in parts if one.search(p)), default=-1
            ):
                return False
    return True


def _swaps_roles(sentence: str, quote: str) -> bool:
    """ "A bought B" for "B bought A"."""
    return any(
        f"{second}{between}{first}" in quote and not _SYMMETRIC.search(between)
        for first, second in pairwise(names(sentence))
        if (between := sentence.partition(first)[2].partition(second)[0])
    )


def _swaps_ends(sentence: str, quote: str) -> bool:
    """ "From 20 to 10" for "from 10 to 20"."""
    said, given = (set(_RANGE.findall(text)) for text in (sentence, quote))
    return any(ends[::-1] in given for ends in said - given)


def _is_common(word: str) -> bool:
    """The capital of a sentence's first word says nothing; its ending may."""
    return word.lower().endswith(("ly", "ing", "ed")) or not _LINKING.isdisjoint(terms(word))


def _same_polarity(sentence: str, quote: str) -> bool:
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
