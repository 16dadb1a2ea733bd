"""What a report is to be about, and its sections."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from question_answering.answers.answer import without_marks
from question_answering.asking import Lines, OneOf, literal
from question_answering.errors import MalformedReply
from question_answering.evidence.passages import Excerpt, Passage
from question_answering.evidence.pool import Pool, stretches
from question_answering.evidence.ranking import PLAIN, UNRELATED
from question_answering.evidence.words import (
    asked_terms,
    is_english,
    keywords,
    language_of,
    plain,
    terms,
    tokens_in,
)
from question_answering.prompts.report import (
    ANSWER,
    COMMISSIONER,
    GAP_FINDER,
    INQUIRER,
    KOREAN_NAMER,
    NAMER,
    NONE,
    NOTHING,
    OUTLINER,
    PICKER,
    REPORT,
    SCOPER,
    TABULATOR,
)
from question_answering.prompts.research import asking
from question_answering.request import ON_FILES, SHORT_ANSWER, Request, Task
from question_answering.research.privacy import Gate
from question_answering.run import current_run

HEADING = r"[^\n:;#|*<>\[\]]{2,50}"
_QUESTION = r"[^\n?]{5,110}\?"
_MOST_SUBJECTS, _MOST_PARTS = 4, 8
_MARGIN = 5.0  # on the ranker's scale


@dataclass(frozen=True, slots=True)
class Scope:
    """In the user's own words, so that they may be searched."""

    subjects: tuple[str, ...]  # several are compared; none is whatever the files are about
    parts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    question: str


def wants_report(request: Request) -> bool:
    leaning = -1.0 if request.task in SHORT_ANSWER | {Task.FETCH} else 1.0
    try:
        shape = OneOf((REPORT, ANSWER), (leaning, 0.0))
        return current_run().model.ask(COMMISSIONER, _asked(request), shape).text == REPORT
    except MalformedReply:
        return leaning > 0


def scope_of(request: Request) -> Scope:
    shape = Lines((r"Subject: [^\n]{1,120}", r"Parts: [^\n]{1,200}"), 2)
    reply = current_run().model.ask(SCOPER, _asked(request), shape, max_tokens=340).text
    typed = set(terms(f"{request.message} {request.question}"))
    subjects, parts = (
        list(
            dict.fromkeys(
                phrase.strip(" -")
                for phrase in line.partition(": ")[2].split(";")
                if asked_terms(phrase) and asked_terms(phrase) <= typed
            )
        )
        for line in reply.split("\n")
    )
    if not subjects and request.task not in ON_FILES and not reply.startswith(f"Subject: {NOTHING}\n"):
        subjects = [" ".join(keywords(request.query))]  # the model strayed from the request
    named = asked_terms(" ".join(subjects))
    # The subject may come from the conversation, but the parts of an earlier report do not carry over.
    parts = [part for part in parts if set() < asked_terms(part) - named <= set(terms(request.message))]
    if not subjects and len(parts) == 1:  # only a word for the files
        parts = []
    return Scope(tuple(subjects[:_MOST_SUBJECTS]), tuple(parts[:_MOST_PARTS]))


def _asked(request: Request) -> str:
    return (request.question if current_run().history else request.message)[:600]


def title_for(pools: Sequence[Pool], gate: Gate) -> str:
    """Of files that were given with no subject."""
    openings = [pool.excerpts[0] for pool in pools[:8]]
    if len(pools) == 1 and pools[0].own_title:
        return pools[0].own_title
    room = max(100 // len(openings), 25)
    lines = [_start_of(pool.own_title or pool.excerpts[0].text, room) for pool in pools[:8]]
    return _name(lines, NOTHING, [passage for opening in openings for passage in opening.passages], gate)


def name_theme(title: str, notes: Sequence[Passage], gate: Gate, *, is_one: bool) -> str:
    """In a report on one thing, by the heading that its notes stand under, if they share one."""
    own = re.sub(r"^(?:\d+|[A-Z](?=\.))(?:\.\d+)*\.? (?=[^a-z])", "", notes[0].heading)
    is_shared = is_one and len({(passage.source.title, passage.heading) for passage in notes}) == 1
    is_fit = re.fullmatch(HEADING, own) and language_of(own) == current_run().language
    if is_shared and is_fit and plain(own) != plain(title):
        gate.read(notes)
        gate.derived(own, " ".join(passage.text for passage in notes))
        return own.capitalize() if own.isupper() else own
    found = stretches(notes)[:4]
    lines = [_start_of(stretch.text, 160 // len(found)) for stretch in found]
    heading = _name(lines, title, notes, gate)
    return heading if plain(heading) != plain(title) else _name(lines, NOTHING, notes, gate)


def _name(lines: Sequence[str], title: str, notes: Sequence[Passage], gate: Gate) -> str:
    run = current_run()
    role, prompt = NAMER, asking(lines, title, run.language, "", "Report")
    if run.language == "ko":
        role, prompt = KOREAN_NAMER, "\n".join([*lines, "소제목:"])
    heading = run.model.ask(role, prompt, _few_words(), max_tokens=120).text
    gate.read(notes)
    gate.derived(heading, prompt)
    return capitalised(heading)


def _few_words() -> Lines:
    """With room to spare: a model that meets the limit runs its last words together."""
    word = r"([가-힣]{1,8}|[A-Za-z0-9]{1,12}[가-힣]{0,3})"
    return Lines(
        (f"{word}( {word}){{0,6}}" if current_run().language == "ko" else r"[^\n:;.#|*<>\[\]]{2,110}",)
    )


def lacking(title: str, headings: Sequence[str], gate: Gate) -> str:
    run = current_run()
    prompt = asking([f"Report: {title}"], "; ".join(headings), run.language, "", "Sections")
    heading = run.model.ask(GAP_FINDER, prompt, _few_words(), max_tokens=120).text
    gate.derived(heading, prompt)
    return capitalised(heading)


def in_order(title: str, headings: Sequence[str]) -> list[str]:
    if len(headings) < 2:
        return list(headings)
    shape = Lines((f"({'|'.join(map(literal, headings))})",) * len(headings), len(headings))
    prompt = f"Report: {title}\nSections: {'; '.join(headings)}"
    reply = current_run().model.ask(OUTLINER, prompt, shape, max_tokens=120 * len(headings)).text
    return list(dict.fromkeys([*reply.split("\n"), *headings]))


def question_for(title: str, part: str) -> Heading:
    run = current_run()
    prompt = asking([f"Subject: {title}"], part, run.language, "", "Part")
    return Heading(capitalised(part), run.model.ask(INQUIRER, prompt, Lines((_QUESTION,))).text)


def pick(pool: Pool, heading: Heading, used: Collection[Passage], most: int = 4) -> list[Excerpt]:
    """The encoders shortlist, and the chat model picks: they go by a question's words where it is broad."""
    ranked = [e for e in pool.rank(heading.question, heading.text) if pool.notes([e.excerpt], 0, used)][:most]
    shown = [e.excerpt for e in ranked if e.score >= max(_least(e.excerpt), ranked[0].score - _MARGIN)]
    if not shown:
        return []
    lines = [f"{at}. {_start_of(e.text, 50)}" for at, e in enumerate(shown, 1)]
    either = f"[1-{len(shown)}]"
    shape = Lines((f"({NONE}|{either}(, {either}){{0,{len(shown) - 1}}})",))
    reply = current_run().model.ask(PICKER, "\n".join([*lines, f"Question: {heading.question}"]), shape).text
    return [excerpt for at, excerpt in enumerate(shown, 1) if str(at) in reply]


def _least(excerpt: Excerpt) -> float:
    """The ranker is freest with its marks for English from the web, which it learnt from."""
    is_familiar = current_run().language == "en" and is_english(excerpt.text) and not excerpt.source.private
    return PLAIN / 2 if is_familiar else UNRELATED / 2


def _start_of(text: str, tokens: int) -> str:
    text = without_marks(text)
    # Korean takes many tokens to say little.
    room = tokens * (1 if is_english(text) else 2) * len(text) // tokens_in(text)
    return text if len(text) <= room else f"{text[:room].rsplit(' ', 1)[0]}…"


def columns(pools: Sequence[Pool], request: Request) -> list[Heading]:
    """Questions about "X", for a table that has a row for each pool."""
    opening = " ".join(pools[0].excerpts[0].text.split()[:60])
    subjects = "; ".join(pool.subject for pool in pools[:3])
    prompt = asking([opening], subjects, request.language, "", "Compare")
    shape = Lines((rf"{HEADING}: [^\n?X]{{0,60}}X[^\n?]{{0,60}}\?",) * 3, 2)
    return _headings(current_run().model.ask(TABULATOR, prompt, shape, max_tokens=540).text)


def _headings(reply: str) -> list[Heading]:
    found: dict[str, Heading] = {}
    for text, _, question in (line.partition(": ") for line in reply.split("\n")):
        found.setdefault(plain(text), Heading(capitalised(text.strip(" -")), question))
    return list(found.values())


def capitalised(text: str) -> str:
    """A name such as "iPhone" stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
