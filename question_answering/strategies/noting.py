"""Choosing the notes that an explanation is written from."""

import re
from collections.abc import Collection, Iterable

from question_answering.asking import Role
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import sides_of
from question_answering.evidence.ranking import Ranked, choose
from question_answering.evidence.stretches import PLAIN, Chooser, Excerpt, Ranker, size_of
from question_answering.evidence.topic import Topic
from question_answering.evidence.words import keywords, names, terms
from question_answering.strategies.inquiry import Inquiry

_FOR_AND_AGAINST = re.compile(
    r"(?i)\b(?:pros and cons|(?:advantages|benefits) and (?:disadvantages|risks)) of (.+)"
)
_SECOND_QUESTION = re.compile(
    r"(?:,? and|\?) (?=(?:why|how|what|which|when|where|who)\b)|, (?=(?:why|how|what|where) (?:is|are|did|do|does) )"
    r"|(?:,? and|, or|\?) (?=(?:is|are|do|does|did|can) )",
    re.IGNORECASE,
)

# A source seldom explains in the request's words, but often in those of an answer from memory.
# That answer may be wrong, so it only steers the search and the choice of evidence.
RECALLER = Role(
    "recaller",
    "Name the encyclopedia article that answers the request. Then give the gist of the answer in one sentence, "
    "with its key terms.",
    (
        (
            "Explain why the sea comes in and goes out",
            "Article: Tide\nThe gravity of the Moon and Sun pulls the oceans into two bulges as the Earth rotates.",
        ),
        (
            "What did the plague do to medieval Europe?",
            "Article: Black Death\nA third of Europe died, labour grew scarce, wages rose and serfdom declined.",
        ),
        (
            "how can i tell if im not drinking enough",
            "Article: Dehydration\nIts symptoms are thirst, dark urine, headache, dizziness and fatigue.",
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
    gist = _recall(inquiry, request) if size_of(passages) > tokens else ""
    ranker = _ranker(inquiry)
    subject = set(terms(request.removesuffix(aspect)))
    aspect = " ".join(word for word in keywords(aspect) if not subject.issuperset(terms(word)))
    notes: list[Excerpt] = []
    if not translation:
        parts = _parts(request)
    else:
        # The wording that the sources do not share finds nothing, so it goes first and leaves its room to the other.
        parts = [request, translation] if inquiry.english_for(request) else [translation, request]
    for done, part in enumerate(parts):
        noted = passages_in(notes)
        left = [passage for passage in passages if passage not in used and passage not in noted]
        room = (tokens - size_of(noted)) // (len(parts) - done)
        notes += Chooser(Topic(part, gist, passages), left, ranker, aspect).excerpts(room)
    if notes and not (addressed and notes[0].loose):
        return notes
    # "Sum this page up" has nothing in common with the page.
    return [Excerpt({p: 0}) for p in choose([Ranked(passage, 0, {}) for passage in addressed], tokens)]


def notes_on_question(inquiry: Inquiry, used: Collection[Passage] = ()) -> list[Excerpt]:
    """Where the question's own words found nothing that plainly answers it, the recalled ones are searched."""
    question, tokens = inquiry.question, 2 * inquiry.budget
    notes = notes_for(inquiry, question, tokens, used)
    if any(note.relevance >= PLAIN for note in notes):
        return notes
    article, _, gist = inquiry.gists.get(question, "").partition("\n")
    queries = [" ".join(words[:12]) for text in (article, gist) if (words := keywords(text))]
    return notes_for(inquiry, question, tokens, used) if inquiry.search_again(queries) else notes


def passages_in(notes: Iterable[Excerpt]) -> list[Passage]:
    return [passage for excerpt in notes for passage in excerpt.passages]


def _ranker(inquiry: Inquiry) -> Ranker | None:
    if not (score := inquiry.load_ranker()):
        return None

    def ranker(query: str, text: str) -> float:
        inquiry.run.check()
        if (query, text) not in inquiry.scores:
            inquiry.scores[query, text] = score(query, text)
        return inquiry.scores[query, text]

    return ranker


def _recall(inquiry: Inquiry, request: str) -> str:
    """A likely article's title and, on the next line, the gist of an answer, in the language of the evidence."""
    if request not in inquiry.gists and inquiry.can_write:
        wording = inquiry.english_for(request) or request
        inquiry.gists[request] = inquiry.model.ask(
            RECALLER, wording, max_tokens=50, lead="Article:"
        ).text.strip()
        inquiry.toolbox.guard.derived(inquiry.gists[request], request)
    return inquiry.gists.get(request, "")


def _parts(request: str) -> list[str]:
    if sides := sides_of(request):
        return [request, *sides]
    if weighed := _FOR_AND_AGAINST.search(request):
        return [f"What are the {side} of {weighed[1]}" for side in ("benefits", "problems and criticisms")]
    first, *more = _SECOND_QUESTION.split(request, maxsplit=2)
    # The second part may say only "they".
    return [first, *(" ".join([part, *(names(first) or keywords(first))]) for part in more if keywords(part))]
