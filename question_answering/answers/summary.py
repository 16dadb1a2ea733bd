"""A document's summary: a point for each part that matters, with its page."""

from collections.abc import Sequence
from itertools import groupby

from question_answering.answers.answer import Answer, without_marks
from question_answering.answers.draft import Draft
from question_answering.answers.prose import fill
from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.ranking import Ranked, passages_in
from question_answering.evidence.words import terms
from question_answering.messages import say
from question_answering.prompts.documents import SUMMARISER
from question_answering.prompts.research import asking
from question_answering.request import Request
from question_answering.run import current_run

_MOST_QUOTED = 6


class _Points(Draft):
    def _keep(self, sentence: str, support: Sequence[Passage] = ()) -> None:
        """A point that is word for word needs its section's name, and not its file's."""
        if len(support) == 1 and sentence.endswith(support[0].text):
            quote, heading = support[0], without_marks(support[0].heading)
            sentence = sentence.removeprefix(f"{subject_of(quote.source)}: ")
            if self._bullet and sentence == quote.text and not quote.terms.issuperset(terms(heading)):
                sentence = f"{heading}: {sentence}"
        super()._keep(sentence, support)


def summarise(answer: Answer, request: Request, notes: Sequence[Ranked]) -> None:
    if not (passages := passages_in(notes)):
        return
    run = current_run()
    parts = [list(part) for _, part in groupby(passages, lambda p: (p.source.locator, p.heading))]
    has_pages = len({passage.source.locator for passage in passages}) > 1

    def cite(support: Sequence[Passage]) -> str:
        page = support[0].source.locator if support and has_pages else ""
        return f"({without_marks(page)}) " * bool(page) + answer.marks(support)

    draft = _Points(answer, passages, cite, free=False, quotable=passages)
    if run.model_writes(request.language):
        lines = [without_marks(_line(part)) for part in parts]
        prompt = asking(lines, request.message, request.language, run.options.instructions, "Request")
        fill(draft, SUMMARISER, prompt, max_tokens=400 * (1 if request.language == "en" else 2))
    if not draft.used:
        answer.paragraph(say("The sources say:"))
        fullest = [max(part[:3], key=lambda passage: len(passage.terms)) for part in parts]
        for passage in fullest[:: -(-len(fullest) // _MOST_QUOTED)]:
            draft.quote(passage)


def _line(part: Sequence[Passage]) -> str:
    text = " ".join(passage.text for passage in part)
    return f"{part[0].heading}: {text}" if part[0].heading else text
