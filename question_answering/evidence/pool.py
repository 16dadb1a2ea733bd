"""All that the sources say on a report's subject: and the notes that a section takes from it."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from question_answering.evidence.passages import (
    Excerpt,
    Passage,
    excerpts_of,
    passages_of,
    points_back,
    subject_of,
)
from question_answering.evidence.ranking import RELEVANT, UNRELATED, Evidence, Ranked
from question_answering.evidence.source import Source
from question_answering.evidence.words import asked_terms, is_english, mentions, terms, tokens_in
from question_answering.run import current_run

MOST_EXCERPTS = 240  # excerpts of one subject; the embedder reads them all
_SHORTLIST = 20
_YEAR = re.compile(r"(?<![\d,.])(?:1\d|20)\d\d(?!\d)")
_SAME = 0.8  # the likeness of two ways to say one thing
_RUN_UP = 70  # tokens of a paragraph's opening that may be read for the sake of what follows


@dataclass(slots=True)
class Meanings:
    """The embedder, asked once for each text. Without it, texts are alike by the words that they share."""

    _known: dict[str, np.ndarray] = field(default_factory=dict)
    _places: dict[str, int] = field(default_factory=dict)

    def of(self, text: str) -> np.ndarray:
        if text not in self._known:
            run = current_run()
            run.check()
            self._known[text] = (run.judges.embedder() or self._by_words)(text)
        return self._known[text]

    def repeats(self, text: str, earlier: Iterable[str]) -> bool:
        words = set(terms(text))
        for other in earlier:
            shared = len(words.intersection(terms(other))) / max(len(words), 1)
            if shared >= 0.85 or (shared >= 0.5 and self.of(text) @ self.of(other) >= _SAME):
                return True
        return False

    def _by_words(self, text: str) -> np.ndarray:
        vector = np.zeros(4096, np.float32)
        vector[[self._places.setdefault(term, len(self._places)) % len(vector) for term in terms(text)]] = 1
        return vector / (np.linalg.norm(vector) or 1)


@dataclass(slots=True)
class Pool:
    subject: str
    meanings: Meanings
    excerpts: list[Excerpt] = field(default_factory=list)
    main: set[str] = field(default_factory=set)  # the titles of works that are about the subject as a whole
    _texts: set[str] = field(default_factory=set)

    @property
    def passages(self) -> list[Passage]:
        return [passage for excerpt in self.excerpts for passage in excerpt.passages]

    @property
    def own_title(self) -> str:
        """What its first work calls itself. Programs fill that in with anything, so the text must bear it out."""
        source = self.excerpts[0].source
        return next((title for title in source.links if mentions(source.text[:600], title)), "")

    def holds(self, excerpt: Excerpt) -> bool:
        return any(own.passages[0] is excerpt.passages[0] for own in self.excerpts)

    def add_whole(self, sources: Iterable[Source], most: int = MOST_EXCERPTS) -> None:
        excerpts = [excerpt for source in sources for excerpt in excerpts_of(passages_of(source))]
        excerpts = [excerpt for excerpt in excerpts if _is_prose(excerpt)] or excerpts
        self.main.update(excerpt.source.title for excerpt in excerpts)
        # The opening sums the rest up, so it is never thinned.
        rest = excerpts[most // 4 :]
        self._keep([*excerpts[: most // 4], *rest[:: math.ceil(len(rest) / (most - most // 4)) or 1]])

    def add(self, sources: Sequence[Source], query: str) -> None:
        """All of a work that is named for the subject, and of the others what bears on it."""
        wanted = asked_terms(self.subject)
        named = [
            source for source in sources if wanted == asked_terms(subject_of(source)) and not source.private
        ]
        # "Mercury (planet)" and "Mercury (element)" are not one subject.
        if named and not self.main:
            self.add_whole(source for source in named if source.title == named[0].title)
        others = Evidence()
        others.add(source for source in sources if source.title not in self.main)
        ranked = [entry for entry in others.rank(query) if entry.score >= RELEVANT]
        found = [entry.excerpt for entry in ranked]
        found = [e for e in found if not self.is_aside(e) or wanted <= set(terms(e.in_context))]
        for title in dict.fromkeys(excerpt.source.title for excerpt in found if query == self.subject):
            work = [source for source in sources if source.title == title]
            # A file's name says little, and its first lines stand in for a title.
            heading = f"{title} {' '.join(work[0].links)} {work[0].text[:150]}" if work[0].private else title
            if wanted <= set(terms(heading)) and (work[0].private or not named) and len(self.main) < 4:
                self.add_whole(work, MOST_EXCERPTS // 3)
        self._keep([e for e in found if _is_prose(e)] or ([] if self.excerpts else found))

    def join(self, subject: str, sources: Sequence[Source]) -> None:
        """Add what was found under another name."""
        other = Pool(subject, self.meanings)
        other.add(sources, subject)
        self.main |= other.main
        self._keep(other.excerpts)

    def is_aside(self, excerpt: Excerpt) -> bool:
        return bool(self.main) and excerpt.source.title not in self.main and not excerpt.source.private

    def _keep(self, excerpts: Iterable[Excerpt]) -> None:
        for excerpt in excerpts:
            if excerpt.text not in self._texts:
                self._texts.add(excerpt.text)
                self.excerpts.append(excerpt)

    def opening(self) -> list[Excerpt]:
        """What says best what the subject is: how its main work opens, or else what bears on it most."""
        title = next((e.source.title for e in self.excerpts if e.source.title in self.main), None)
        first = [excerpt for excerpt in self.excerpts if title in (None, excerpt.source.title)][:3]
        return [excerpt for excerpt in first if excerpt.passages[0].heading == first[0].passages[0].heading]

    def rank(self, question: str, heading: str) -> list[Ranked]:
        """Every excerpt is on the subject, so the rest of the question counts for more than the ranker gives it."""
        run, asked = current_run(), f"{heading} {question}"
        vectors = np.array([self.meanings.of(excerpt.text) for excerpt in self.excerpts])
        meant, subject = self.meanings.of(asked), self.meanings.of(self.subject)
        aspect = unit(meant - (meant @ subject) * subject) + self.meanings.of(heading) / 2
        nearness = (unit(vectors - vectors.sum(axis=0) / (len(vectors) + 8)) * aspect).sum(axis=1)
        words = asked_terms(asked) - asked_terms(self.subject)
        shares = np.array(
            [len(words.intersection(terms(e.in_context))) / (len(words) or 1) for e in self.excerpts]
        )
        ranked = []
        for at in np.argsort(-(nearness + shares / 4 + (vectors * meant).sum(axis=1) / 2))[:_SHORTLIST]:
            run.check()
            excerpt = self.excerpts[at]
            ranker = run.judges.ranker(english=run.language == "en" and is_english(excerpt.text))
            score = ranker(question, excerpt.in_context) if ranker else UNRELATED + 20 * shares[at]
            score -= 3 * self.is_aside(excerpt)
            ranked.append(Ranked(excerpt, float(score + 12 * (nearness[at] - 0.3) + opens(excerpt))))
        return sorted(ranked, key=lambda entry: -entry.score)

    def notes(self, best: Sequence[Excerpt], tokens: int, used: Collection[Passage]) -> list[Passage]:
        """The best that fit and have not been said, in the order of their years, or else of their sources."""
        chosen: list[Passage] = []
        for excerpt in best:
            said = [*used, *chosen]
            texts = [passage.text for passage in said]
            new = [
                passage
                for passage in _with_run_up(excerpt)
                if passage not in said and not self.meanings.repeats(passage.text, texts)
            ]
            cost = sum(tokens_in(passage.text) for passage in new)
            if not set(new).isdisjoint(excerpt.passages) and (not chosen or cost <= tokens + 40):
                chosen += new
                tokens -= cost
            if tokens < 60:
                break
        sources = list(dict.fromkeys(excerpt.source for excerpt in self.excerpts))
        found = stretches(sorted(chosen, key=lambda passage: (sources.index(passage.source), passage.index)))
        years = {stretch: _YEAR.findall(stretch.text)[:1] for stretch in found}
        if all(years.values()):
            found.sort(key=years.__getitem__)
        return [passage for stretch in found for passage in stretch.passages]


def stretches(notes: Iterable[Passage]) -> list[Excerpt]:
    """The unbroken stretches of text among the notes."""
    found: list[list[Passage]] = []
    for passage in notes:
        if found and passage.follows(found[-1][-1]):
            found[-1].append(passage)
        else:
            found.append([passage])
    return [Excerpt(tuple(stretch)) for stretch in found]


def opens(excerpt: Excerpt) -> bool:
    """A paragraph's opening makes sense by itself."""
    first = excerpt.passages[0]
    return not first.follows(passages_of(first.source)[first.index - 1]) and not points_back(first.text)


def _with_run_up(excerpt: Excerpt) -> list[Passage]:
    """The middle of a paragraph is easily misread without its start."""
    first, everything = excerpt.passages[0], passages_of(excerpt.source)
    before = [passage for passage in everything[: first.index] if passage.paragraph == first.paragraph]
    if sum(tokens_in(passage.text) for passage in before) > _RUN_UP:
        before = before[-1:] if points_back(first.text) else []
    passages = [*before, *excerpt.passages]
    # A few words with no full stop are a caption.
    return [p for p in passages if _ends(p) or len(p.terms) > 5] or passages


def _ends(passage: Passage) -> bool:
    return passage.text.rstrip('"”’)]0123456789[')[-1:] in ".!?。"


def _is_prose(excerpt: Excerpt) -> bool:
    """Not a table's rows, a caption, a formula or a list of names."""
    words = excerpt.text.split()
    ordinary = sum(word[0].isalpha() and not word[0].isupper() for word in words)
    ends = any(map(_ends, excerpt.passages))
    return ends and len(words) >= 6 and ordinary >= 0.45 * len(words) and not excerpt.passages[0].is_row


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
