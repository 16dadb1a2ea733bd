"""Does a sentence follow from its quotes? Code vetoes on names and figures, and then a model judges the meaning."""

import heapq
import re
from collections.abc import Sequence
from decimal import Decimal

from question_answering.asking import OneOf
from question_answering.evidence.numbers import MONTHS, quantities
from question_answering.evidence.passages import Passage, as_text, coverage
from question_answering.evidence.words import is_english, language_of, named_terms, plain, terms
from question_answering.judging import Entailment
from question_answering.prompts.answers import JUDGE
from question_answering.run import current_run

_FOLLOWS = 0.5
_MOST_QUOTES = 3


def find_support(sentence: str, passages: Sequence[Passage]) -> list[Passage]:
    """The passages that back the sentence, or none."""
    if copied := [passage for passage in passages if plain(sentence) == plain(passage.text)]:
        return copied[:1]
    quotes = likely_quotes(sentence, passages)
    # The judge is surest of one short quote, but a sentence may join two.
    for group in (quotes[:count] for count in range(1, len(quotes) + 1)):
        if details_agree(sentence, group) and entailment(as_text(group), sentence).follows >= _FOLLOWS:
            return group
    return []


def likely_quotes(sentence: str, passages: Sequence[Passage]) -> list[Passage]:
    """What the sentence seems to have been written from: the closest passage, then those that add to it."""
    if not passages:
        return []
    if crosses_languages(sentence, passages) and (embed := current_run().judges.embedder()):
        meant = embed(sentence)
        return sorted(passages, key=lambda passage: -float(meant @ embed(passage.text)))[:2]
    details = named_terms(sentence) | set(re.findall(r"\d+", sentence))
    missing, quotes = set(terms(sentence)), list[Passage]()
    while missing and len(quotes) < _MOST_QUOTES:
        weights = {term: 2 if term in details else 1 for term in missing}
        gains = {passage: sum(weights[term] for term in missing & passage.terms) for passage in passages}
        closest = heapq.nlargest(8, gains, key=gains.__getitem__)
        best = max(closest, key=lambda p: (gains[p] + coverage(missing, [p]), -len(p.terms)))
        # A further quote has to earn its place: with two words, a figure or a name, or as the next sentence.
        gained = missing & best.terms
        adjoins = any(best.follows(quote) or quote.follows(best) for quote in quotes)
        if quotes and not (len(gained) > 1 or gained & details or (gained and adjoins)):
            break
        quotes.append(best)
        missing -= best.terms | set(terms(best.source.title))
    return quotes


def crosses_languages(sentence: str, passages: Sequence[Passage]) -> bool:
    quoted = " ".join(passage.text for passage in passages)
    in_english = current_run().language == "en" and is_english(sentence)
    return language_of(sentence) != language_of(quoted) or in_english != is_english(quoted)


def details_agree(sentence: str, passages: Sequence[Passage]) -> bool:
    """Its figures stand in the quotes, and so do its names, unless it is a translation."""
    if not figures_agree(
        sentence, " ".join(f"{p.source.title} {p.source.locator} {p.text}" for p in passages)
    ):
        return False
    return coverage(named_terms(sentence), passages) >= 0.75 or crosses_languages(sentence, passages)


def figures_agree(sentence: str, quote: str) -> bool:
    """Every number of the sentence stands in the quote, with the same unit, in whatever language."""
    given = quantities(quote)
    given += [(Decimal(n), "") for month, n in MONTHS.items() if month.title() in quote and "월" in sentence]
    return all(
        any(
            _rounds_to(other, value) and (unit == other_unit or "" in (unit, other_unit))
            for other, other_unit in given
        )
        for value, unit in quantities(sentence)
    )


def _rounds_to(exact: Decimal, shown: Decimal) -> bool:
    """Only decimals may be left out: 56.589 may be shown as 56.6 or 57, but 1,299 not as 1,300."""
    return abs(exact - shown) * 2 <= Decimal(10) ** min(int(shown.as_tuple().exponent), 0)


def has_quick_judge(passages: Sequence[Passage]) -> bool:
    """Otherwise the chat model judges, which it cannot do while it is still writing."""
    run = current_run()
    return run.language == "en" and all(is_english(p.text) for p in passages) and bool(run.judges.checker())


def entailment(quote: str, sentence: str) -> Entailment:
    run = current_run()
    if run.language == "en" and is_english(quote) and (checker := run.judges.checker()):
        return checker(quote, sentence)
    agrees = (
        run.model.ask(JUDGE, f"Text: {quote}\nClaim: {sentence}", OneOf(("true", "false"))).text == "true"
    )
    return Entailment(float(agrees), 0.0)
