"""How well a run of sentences fits a request, going by its words."""

import re
from collections import defaultdict
from collections.abc import Sequence

from question_answering.evidence.passages import Passage, points_back, subject_of
from question_answering.evidence.source import Source
from question_answering.evidence.weighting import Weighted
from question_answering.evidence.words import KIN, named_terms, terms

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
        r"\b(?:because|due to|caused by|causes?|in response|as a result|reasons?|trigger\w*|in order to)\b"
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


class Topic:
    """A request, and the `gist` that an answer to it is expected to have, weighed against some passages."""

    def __init__(self, request: str, gist: str, passages: Sequence[Passage]) -> None:
        self.request, self.gist = request, gist
        asked = {word for word in terms(request) if word not in _FRAMING} or set(terms(request))
        self.asked = Weighted(asked, passages, _ALIKE, smoothing=5)
        self.expected = Weighted(
            set(terms(gist)) - set(terms(request)) - _FRAMING, passages, KIN, smoothing=5
        )
        self.named = asked.intersection(named_terms(request))
        self.cues = [
            re.compile(cue, re.IGNORECASE) for form, cue in _CUES if re.search(form, request, re.IGNORECASE)
        ]
        self.paragraphs: dict[tuple[Source, int], list[Passage]] = defaultdict(list)
        for passage in passages:
            self.paragraphs[passage.source, passage.paragraph].append(passage)
        self.titles = {source: set(terms(subject_of(source))) for source, _ in self.paragraphs}

    def share(self, stretch: Sequence[Passage]) -> float:
        """How much of the request it speaks of, with its title and heading."""
        about = {*self.titles[stretch[0].source], *terms(stretch[0].heading)}
        return self.asked.share(self.asked.held_by(stretch) | about)

    def is_cued(self, stretch: Sequence[Passage]) -> bool:
        """It has a "because" for a request that asks why, and so on."""
        return any(cue.search(passage.text) for cue in self.cues for passage in stretch)

    def adds(self, passages: Sequence[Passage], known: Sequence[Passage] = ()) -> float:
        """The shares of the request and of the gist that they speak of, and the `known` passages do not."""
        return sum(w.share(w.held_by(passages) - w.held_by(known)) for w in (self.asked, self.expected))

    def fit(self, stretch: Sequence[Passage]) -> float:
        asked, expected, first = self.asked, self.expected, stretch[0]
        title, heading = self.titles[first.source], set(terms(first.heading))
        paragraph = self.paragraphs[first.source, first.paragraph][:12]  # a file may be one endless line
        is_subject = len(title & asked.weights.keys()) / max(len(title), 1)
        unnamed = self.named and self.named.isdisjoint(
            title.union(heading, *(p.terms for p in (*paragraph, *stretch)))
        )
        return (
            6 * self.share(stretch)
            + 3 * asked.share(asked.matches[first] - title)
            + 2 * asked.share(terms(first.text)[:3])  # it opens on the topic, and does not just mention it
            + 3 * asked.share(heading - title)
            + 4 * sum(asked.share(asked.matches[p] - title) for p in paragraph) / (len(paragraph) + 2)
            + 7 * expected.share(expected.held_by(stretch))
            + 3 * expected.share(expected.matches[first])
            + 1.5 * (first is paragraph[0])
            + 0.7 * self.is_cued(stretch)
            + is_subject
            # An article's opening sums up its own subject.
            + 2 * asked.share(title) * is_subject / (1 + first.index / 4) / (1 + len(self.cues))
            - 0.5 * points_back(first.text)
            - 3 * bool(unnamed)
        )


def touches(aspect: str, stretch: Sequence[Passage]) -> bool:
    wanted = {alike for word in terms(aspect) for alike in _ALIKE.get(word, [word])}
    return not wanted or any(wanted & {*passage.terms, *terms(passage.heading)} for passage in stretch)
