"""Evidence for an explanation. A fact stands in one sentence, but an explanation runs over several in a row."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, takewhile

from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.words import KIN, names, terms, tokens_in

Stretch = tuple[Passage, ...]

_SENTENCES = 3
# They say what sort of answer is wanted, not what it is about.
_FRAMING = frozenset(
    terms(
        """work happen differ difference compare comparison versus vs give given get mean main key reason cause
        way make made overview summary brief briefly simple simply easy word term need want know understand keep
        essay source important matter thing people exactly actually really"""
    )
)
_ALIKE = KIN | {
    word: frozenset(terms(group))
    for group in (
        "consequence outcome effect impact aftermath",
        "fall fell decline collapse downfall",
        "leave left flee fled emigrate",
        "origin begin began start emerge",
        "benefit advantage",
        "risk danger harm drawback disadvantage",
    )
    for word in terms(group)
}
_CUES = (
    (
        r"\b(?:why|reasons?|causes?|caused|led to)\b|왜|이유|원인",
        r"\b(?:because|due to|caused by|causes? of|in response|as a result|reasons?|trigger\w*|in order to)\b"
        r"|때문|인해|원인",
    ),
    (
        r"\b(?:consequences?|effects?|impacts?|results?|outcomes?)\b|결과|영향",
        r"\b(?:led to|result\w*|outcome|caus\w+|aftermath)\b|결과",
    ),
    (
        r"\b(?:differ\w*|compar\w+|versus|vs)\b|차이|비교",
        r"\b(?:contrast\w*|unlike|whereas|differ\w*|rather than|while|instead)\b|반면|달리",
    ),
    (
        r"^how\b|\bhow .* works?\b|어떻게|원리",
        r"\b(?:by \w+ing|method|process|principle|in order to|so that|thus)\b",
    ),
)


def best_stretches(
    request: str, passages: Sequence[Passage], tokens: int, used: Collection[Passage] = (), aspect: str = ""
) -> list[Passage]:
    """Runs of sentences that fit the budget, best first. With an `aspect`, only those that touch it."""
    judge = _Judge(request, passages)
    wanted = {alike for word in terms(aspect) for alike in _ALIKE.get(word, [word])}
    stretches = [
        stretch
        for stretch in _stretches([passage for passage in passages if passage not in used])
        if not wanted or any(wanted & {*p.terms, *terms(p.heading)} for p in stretch)
    ]
    stretches.sort(key=judge.fit, reverse=True)
    stretches = [s for s in stretches[:80] if judge.fit(s) > 0.5 * judge.fit(stretches[0])]
    chosen: list[Passage] = []
    while stretches and tokens > 25:
        heard = {passage.source for passage in chosen}
        best = max(
            stretches, key=lambda s: judge.fit(s) + judge.unmet(s, chosen) + 0.3 * (s[0].source not in heard)
        )
        for passage in best:
            if (cost := tokens_in(passage.text)) > tokens and chosen:
                break
            chosen.append(passage)
            tokens -= cost
        stretches = [stretch for stretch in stretches if set(stretch).isdisjoint(best)]
    return chosen


def most_telling(
    request: str, notes: Sequence[Passage], used: Collection[Passage], count: int
) -> list[Passage]:
    """The sentences that add most to those used, in the notes' order. A weak one counts only after its neighbour."""
    judge = _Judge(request, notes)
    chosen = list(used)

    def worth(passage: Passage) -> float:
        follows = any(map(passage.follows, chosen))
        lead = 1 + (passage is notes[0])
        return lead * judge.fit((passage,)) + best / 3 * follows + best * judge.unmet((passage,), chosen)

    best = max((judge.fit((passage,)) for passage in notes), default=0.0)
    whole = [passage for passage in notes if passage.text.count('"') % 2 == 0]
    for _ in range(count):
        left = [passage for passage in whole if passage not in chosen and worth(passage) >= 0.55 * best]
        chosen += sorted(left, key=worth)[-1:]
    return [passage for passage in notes if passage in chosen and passage not in used]


def _stretches(passages: Sequence[Passage]) -> Iterator[Stretch]:
    for at, first in enumerate(passages):
        pairs = takewhile(lambda pair: pair[1].follows(pair[0]), pairwise(passages[at : at + _SENTENCES]))
        yield (first, *(passage for _, passage in pairs))


class _Judge:
    def __init__(self, request: str, passages: Sequence[Passage]) -> None:
        asked = [word for word in terms(request) if word not in _FRAMING] or terms(request)
        self.named = set(terms(" ".join(names(request)))).intersection(asked)
        self.pairs = set(pairwise(asked))
        self.cues = [
            re.compile(cue, re.IGNORECASE) for form, cue in _CUES if re.search(form, request, re.IGNORECASE)
        ]
        self.matches = {
            p: {word for word in asked if not p.terms.isdisjoint(_ALIKE.get(word, [word]))} for p in passages
        }
        counts = Counter(word for matched in self.matches.values() for word in matched)
        rarity = {word: math.log(1 + (len(passages) + 20) / (counts[word] + 5)) for word in asked}
        self.weight = {word: value / sum(rarity.values()) for word, value in rarity.items()}
        self.openers = {(p.source, p.paragraph): p for p in reversed(passages)}
        self.titles = {p.source: set(terms(subject_of(p.source))) for p in self.openers.values()}
        self.fits: dict[Stretch, float] = {}

    def _share(self, words: Collection[str]) -> float:
        return sum(weight for word, weight in self.weight.items() if word in words)

    def unmet(self, stretch: Stretch, chosen: Sequence[Passage]) -> float:
        """The share of the request that it speaks of, and that nothing chosen so far does."""
        own, covered = (set().union(*map(self.matches.__getitem__, part)) for part in (stretch, chosen))
        return self._share(own - covered) if chosen else 0.0

    def fit(self, stretch: Stretch) -> float:
        if stretch not in self.fits:
            self.fits[stretch] = self._fit(stretch)
        return self.fits[stretch]

    def _fit(self, stretch: Stretch) -> float:
        first = stretch[0]
        title, heading = self.titles[first.source], set(terms(first.heading))
        held = [self.matches[passage] for passage in stretch]
        present = title.union(heading, *held)
        if not (relevance := self._share(present)):
            return 0.0
        if self.named and self.named.isdisjoint(present):
            relevance /= 3
        is_subject = len(title & self.weight.keys()) / max(len(title), 1)
        words = terms(" ".join(passage.text for passage in stretch)) if any(held) else []
        merit = (
            0.5 * sum(self._share(matched) for matched in held) / _SENTENCES
            + 0.8 * self._share(held[0] - title)
            + 0.8 * self._share(words[:3])  # it opens on the topic, and does not just mention it
            + 0.6 * self._share(heading - title)
            + 0.3 * len(self.pairs.intersection(pairwise(words))) / max(len(self.pairs), 1)
            + 0.8 * is_subject
            + 0.3 * (self.openers[first.source, first.paragraph] is first)
            - 0.6 * first.leans_back
            + 0.7 * any(cue.search(passage.text) for cue in self.cues for passage in stretch)
            # An article's opening sums up its own subject.
            + self._share(title) * is_subject / (1 + first.index / 4) / (1 + len(self.cues))
        )
        return relevance * (1 + merit)
