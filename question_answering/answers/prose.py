"""Reading the notes, and then doing what was asked: an explanation, a summary, a quiz, a table."""

from collections.abc import Sequence

from question_answering.answers.answer import Answer, without_marks
from question_answering.answers.draft import Draft
from question_answering.asking import Role
from question_answering.evidence.passages import Passage, as_text
from question_answering.evidence.ranking import PLAIN, RELEVANT, Ranked, passages_in
from question_answering.evidence.verifying import crosses_languages
from question_answering.messages import say
from question_answering.prompts.answers import WRITER
from question_answering.prompts.research import asking
from question_answering.request import Form, Request
from question_answering.run import current_run

_AS_GOOD = 2.0  # of the ranker
_FAST = 200  # tokens read a second: a GPU or a server, and so mostly a larger model


def write(
    answer: Answer, request: Request, asked: str, notes: Sequence[Ranked], found: Sequence[Passage]
) -> None:
    """Add cited text to the answer, if the notes give any. `found` is all that the sources hold."""
    if not notes:
        return
    run, passages, free = current_run(), passages_in(notes), request.form is Form.PIECE
    quotable = passages_in(note for note in notes if note.score >= min(PLAIN - 1, notes[0].score - 2))
    draft = Draft(answer, passages, answer.marks, free=free, unread=found, quotable=quotable)
    quotes_blend_in = run.model_writes(request.language) and not crosses_languages(request.question, passages)
    if quotes_blend_in and _is_better_quoted(request, notes):
        best = passages_in(note for note in notes[:3] if note.score >= notes[0].score - _AS_GOOD)
        for passage in sorted(best, key=lambda p: (p.source is not best[0].source, p.source.title, p.index)):
            draft.quote(passage)
    elif run.model_writes(request.language):
        # A message that was reworded to stand alone may have lost the form and length that it asks for.
        if asked == request.question != request.message and len(request.message) < 300:
            asked = f"{request.message} ({asked})"
        prompt = asking(
            [without_marks(as_text(passages))], asked, request.language, run.options.instructions, "Request"
        )
        fill(
            draft, WRITER, prompt, max_tokens=(500 if free else 320) * (1 if request.language == "en" else 2)
        )
    if not draft.used and not draft.declined and (draft.meant or notes[0].score >= PLAIN):
        answer.paragraph("" if quotes_blend_in else say("The sources say:"))
        for passage in draft.meant or passages_in(notes[:2]):
            draft.quote(passage)
    if answer.text and not answer.citations:  # a quiz of questions alone, say
        answer.status = "unverified"
        answer.remarks.append(say("This could not be matched to the sources."))


def _is_better_quoted(request: Request, notes: Sequence[Ranked]) -> bool:
    """Outside English, a model small enough for a laptop garbles its source, and no encoder can catch that."""
    run = current_run()
    is_small = (run.model.read_speed or _FAST) < _FAST
    is_plain = request.form is Form.PROSE and not run.options.instructions and notes[0].score >= RELEVANT
    return request.language != "en" and is_small and is_plain


def fill(draft: Draft, role: Role, prompt: str, max_tokens: int) -> None:
    """Have the model write into the draft."""
    live = draft.take if draft.is_live else None
    reply = current_run().model.ask(role, prompt, max_tokens=max_tokens, on_text=live)
    draft.take(("" if live else reply.text) + ("" if reply.cut else "\n"))
    if reply.cut and draft.used:
        draft.answer.cut_at_limit()
    if draft.unmatched and draft.used:
        draft.answer.remarks.append(say("Lines without a number could not be matched to a source."))
