"""Choosing the notes that an explanation is written from."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from question_answering.asking import Role
from question_answering.evidence.passages import Passage
from question_answering.evidence.ranking import Ranked, choose
from question_answering.evidence.stretches import Chooser, Excerpt, Ranker, size_of
from question_answering.evidence.topic import Topic
from question_answering.evidence.words import keywords, language_of, names, terms
from question_answering.strategies.inquiry import Inquiry

_SIDES = re.compile(
    r"(?i)\b(?:compare|differences? between) ((?:\S+ ){0,7}?\S+) (?:and|with|to) ([^.?,]{2,80})(?:[.?,]|$)"
)

# A source seldom explains in the request's words, but often in those of an answer from memory.
# That answer may be wrong, so it only steers the choice of evidence and is never shown.
RECALLER = Role(
    "recaller",
    "Give the gist of the answer in one sentence, with its key terms. Do not repeat the request.",
    (
        (
            "Explain why there are tides",
            "The gravity of the Moon and Sun pulls the oceans into two bulges as the Earth rotates.",
        ),
        (
            "What were the effects of the Black Death?",
            "A third of Europe died, labour grew scarce, wages rose and serfdom declined.",
        ),
        (
            "Compare bacteria and viruses",
            "Bacteria are living cells that divide and yield to antibiotics; "
            "viruses are particles that replicate inside a host.",
        ),
    ),
)


def notes_for(
    inquiry: Inquiry, request: str, tokens: int, used: Collection[Passage] = (), aspect: str = ""
) -> list[Excerpt]:
    """Best first. Each thing that the request asks gets its share of the room."""
    passages, asked = inquiry.evidence.passages, inquiry.addressed
    addressed = [passage for passage in passages if passage.source in asked and passage not in used]
    if addressed and size_of(addressed) <= tokens:
        return [Excerpt({passage: 0}) for passage in addressed]
    translation = inquiry.translation if request == inquiry.question else ""
    gist = _recall(inquiry, request, translation) if size_of(passages) > tokens else ""
    ranker = _ranker(inquiry)
    subject = set(terms(request.removesuffix(aspect)))
    aspect = " ".join(word for word in keywords(aspect) if not subject.issuperset(terms(word)))
    notes: list[Excerpt] = []
    parts = [translation, request] if translation else _parts(request)
    for done, part in enumerate(parts):
        noted = passages_in(notes)
        left = [passage for passage in passages if passage not in used and passage not in noted]
        room = (tokens - size_of(noted)) // (len(parts) - done)
        notes += Chooser(Topic(part, gist, passages), left, ranker, aspect).excerpts(room)
    if notes and not (addressed and notes[0].loose):
        return notes
    # "Sum this page up" has nothing in common with the page.
    return [Excerpt({p: 0}) for p in choose([Ranked(passage, 0, {}) for passage in addressed], tokens)]


def passages_in(notes: Iterable[Excerpt]) -> list[Passage]:
    return [passage for excerpt in notes for passage in excerpt.passages]


def _ranker(inquiry: Inquiry) -> Ranker | None:
    if not (score := inquiry.load_ranker()):
        return None

    @cache
    def ranker(query: str, text: str) -> float:
        inquiry.run.check()
        return score(query, text)

    return ranker


def _recall(inquiry: Inquiry, request: str, translation: str) -> str:
    if not inquiry.can_write or not (ranked := inquiry.rank(request)):
        return ""
    wording = translation if translation and language_of(ranked[0].passage.text) == "en" else request
    return inquiry.model.ask(RECALLER, wording, max_tokens=44).text


def _parts(request: str) -> list[str]:
    if sides := _SIDES.search(request):
        one, other = sides.groups()
        # In "static and kinetic friction", the noun belongs to both.
        shared = other.partition(" ")[2] if " " not in one and one.islower() else ""
        return [request, f"{one} {shared}".strip(), other]
    first, *more = re.split(r",? and (?=(?:why|how|what|when|where|who)\b)", request, maxsplit=1)
    # The second part may say only "they".
    return [first, *(" ".join([part, *(names(first) or keywords(first))]) for part in more)]
