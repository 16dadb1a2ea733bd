"""The themes of what was read: groups of excerpts that are alike, found without the chat model."""

from collections.abc import Collection, Sequence

import numpy as np

from question_answering.evidence.passages import Excerpt, Passage, passages_of
from question_answering.evidence.pool import Pool, opens, unit
from question_answering.evidence.words import tokens_in

_SPARE = 3  # groups beyond those wanted, which take up the odds and ends
_OPENING = 130  # tokens
_NEAR = 0.2  # the least likeness to a theme's first excerpt, beyond what the subject gives


def themes(pools: Sequence[Pool], count: int, used: Collection[Passage]) -> list[list[Excerpt]]:
    """The weightiest themes in the order of the text, each with its most telling excerpts first."""
    excerpts, owners, rows, merits = [], [], [], []
    for number, pool in enumerate(pools):
        own = [excerpt for excerpt in pool.excerpts if excerpt.passages[0] not in used]
        openings = [run_on for excerpt in own if opens(excerpt) and _is_whole(run_on := _run_on(excerpt))]
        own = openings if len(openings) >= 3 * count else own
        is_file = pool.excerpts[0].source.private  # whose name need not say what it is about
        vectors = [pool.meanings.of(_with_heading(excerpt)) for excerpt in own]
        # What a pool's excerpts all share is its subject, which tells no theme from another.
        centre, subject = (
            sum(vectors) / (len(own) + 8),
            pool.meanings.of(pool.opening()[0].text if is_file else pool.subject),
        )
        excerpts += own
        # An article with headings puts the basics first.
        early = [0.2 * (1 - at / len(own)) * bool(e.passages[0].heading) for at, e in enumerate(own)]
        owners += [number] * len(own)
        rows += [vector - centre for vector in vectors]
        merits += [
            0.4 * float(vectors[at] @ subject) + _merit(e, pool) + early[at] * (not is_file)
            for at, e in enumerate(own)
        ]
    if not excerpts:
        return []
    points, merit, found = unit(np.array(rows)), np.array(merits), []
    # What an author put under one heading belongs together.
    places = [(excerpt.source.title, excerpt.passages[0].heading) for excerpt in excerpts]
    alike = np.einsum("ik,jk->ij", points, points).astype(float)
    alike += (
        (1 - alike) * 0.4 * np.array([[bool(one[1]) and one == other for other in places] for one in places])
    )
    few = min(count, max((len(excerpts) + 1) // 2, len(set(places))))
    for group in _clusters(1 - alike, count + _SPARE if len(excerpts) >= 3 * count else few):
        typical = alike[np.ix_(group, group)].mean(axis=1)
        first = group[int(np.argmax(typical + merit[group]))]
        near = [(n, at) for n, at in enumerate(group) if alike[first, at] >= _NEAR or at == first]
        scores = {at: alike[first, at] + typical[n] / 2 + merit[at] for n, at in near}
        members = sorted(scores, key=lambda at: (at != first, -scores[at]))
        weight = (1 + merit[members[:2]].mean()) * len(members) ** 0.5 * len({owners[at] for at in members})
        found.append((weight, float(np.median(members)), [excerpts[at] for at in members]))
    weightiest = sorted(found, key=lambda theme: -theme[0])[:count]
    return [members for _, _, members in sorted(weightiest, key=lambda theme: theme[1])]


def nearest(pool: Pool, theme: Sequence[Excerpt], excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Those of the excerpts that are as near to the theme as its own are, the nearest first."""
    centre = unit(np.mean([pool.meanings.of(_with_heading(excerpt)) for excerpt in theme], axis=0))
    alike = {e: float(pool.meanings.of(_with_heading(e)) @ centre) for e in [*theme, *excerpts]}
    least = min(0.75, *(alike[excerpt] for excerpt in theme))
    return sorted((e for e in excerpts if alike[e] >= least), key=lambda excerpt: -alike[excerpt])


def _with_heading(excerpt: Excerpt) -> str:
    return f"{excerpt.passages[0].heading} {excerpt.text}".strip()


def _run_on(opening: Excerpt) -> Excerpt:
    """With more of its paragraph, which holds together better than pieces of several."""
    passages = list(opening.passages)
    for passage in passages_of(opening.source)[passages[-1].index + 1 :]:
        if not passage.follows(passages[-1]) or tokens_in(Excerpt((*passages, passage)).text) > _OPENING:
            break
        passages.append(passage)
    return Excerpt(tuple(passages))


def _is_whole(excerpt: Excerpt) -> bool:
    """A stretch of one paragraph, and not the items of a list."""
    return tokens_in(excerpt.text) >= 50 and excerpt.passages[0].paragraph == excerpt.passages[-1].paragraph


def _merit(excerpt: Excerpt, pool: Pool) -> float:
    standing = 0.25 * (excerpt.source.private - pool.is_aside(excerpt))  # the user chose their own files
    return standing + 0.15 * opens(excerpt) - 0.2 * (not _is_whole(excerpt))


def _clusters(costs: np.ndarray, count: int) -> list[list[int]]:
    """Ward's method: join the two groups that lose least by it, until so many are left."""
    groups = {at: [at] for at in range(len(costs))}
    sizes = np.ones(len(costs))
    np.fill_diagonal(costs, np.inf)
    while len(groups) > count:
        kept, gone = sorted(map(int, np.unravel_index(costs.argmin(), costs.shape)))
        joined = (sizes[kept] + sizes) * costs[kept] + (sizes[gone] + sizes) * costs[gone]
        joined = (joined - sizes * costs[kept, gone]) / (sizes[kept] + sizes[gone] + sizes)
        costs[kept] = costs[:, kept] = joined
        costs[gone] = costs[:, gone] = np.inf
        sizes[kept] += sizes[gone]
        groups[kept] += groups.pop(gone)
    return list(groups.values())
