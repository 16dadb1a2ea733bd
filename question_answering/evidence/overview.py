"""The passages that a summary is written from, chosen by the document's own structure."""

from collections.abc import Sequence

from question_answering.evidence.passages import Excerpt, excerpts_of, passages_of
from question_answering.evidence.ranking import PLAIN, Ranked, choose
from question_answering.evidence.source import Source
from question_answering.evidence.words import tokens_in
from question_answering.run import current_run

_WEIGHED = 48  # excerpts
_SUBSTANTIAL = 25  # tokens
_TELLING_HEADINGS = ("abstract", "summary", "conclusion", "limitations", "results")
_ALIKE = 0.7


def overview(sources: Sequence[Source], tokens: int) -> list[Ranked]:
    """In the document's order: all of a short one; else its opening, its summing up, and what is most typical."""
    excerpts = [excerpt for source in sources for excerpt in excerpts_of(passages_of(source))]
    whole = [excerpt for excerpt in excerpts if tokens_in(excerpt.text) >= _SUBSTANTIAL] or excerpts
    fits = sum(tokens_in(excerpt.text) for excerpt in excerpts) <= tokens
    chosen = choose(
        [Ranked(excerpt, PLAIN) for excerpt in (excerpts if fits else _best_first(whole))], tokens
    )
    return sorted(chosen, key=lambda entry: excerpts.index(entry.excerpt))


def _best_first(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    spread = excerpts[:: -(-len(excerpts) // _WEIGHED)]
    if not (embed := current_run().judges.embedder()):
        return list(dict.fromkeys([*excerpts[:2], *spread[::8], *spread]))
    openers = {excerpt.passages[0].heading: excerpt for excerpt in reversed(excerpts)}
    headings = {
        heading: embed(heading.lstrip("0123456789. ")) for heading in list(openers)[-_WEIGHED:] if heading
    }
    telling = [
        openers[max(alike, key=alike.__getitem__)]
        for wanted in map(embed, _TELLING_HEADINGS)
        if (alike := {h: float(v @ wanted) for h, v in headings.items() if v @ wanted >= _ALIKE})
    ]
    order = list(dict.fromkeys([*telling, excerpts[0]]))
    meanings = {excerpt: embed(excerpt.text) for excerpt in dict.fromkeys([*order, *spread])}
    theme = sum(meanings.values()) / len(meanings)
    while left := [excerpt for excerpt in meanings if excerpt not in order]:
        # Typical of the whole, and unlike what has been taken.
        order.append(
            max(
                left,
                key=lambda e: float(
                    meanings[e] @ theme - 0.4 * max(meanings[e] @ meanings[o] for o in order)
                ),
            )
        )
    return order
