"""Requests about the last answer: changing it, and listing its sources."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from question_answering.answers.answer import MARK, Answer, citations_in, source_of
from question_answering.answers.draft import Draft
from question_answering.answers.prose import fill
from question_answering.asking import Lines
from question_answering.evidence.bibtex import bibtex
from question_answering.evidence.passages import Passage, passages_of
from question_answering.evidence.source import Source
from question_answering.evidence.words import tokens_in
from question_answering.messages import say
from question_answering.prompts.answers import LIBRARIAN, REWORKER, reworking
from question_answering.request import Request
from question_answering.run import current_run

_CITED = re.compile(r"([^\n]+?)((?: ?\[\d+\])+)")


def rework(answer: Answer, request: Request, last: BaseMessage) -> None:
    """For an answer with citations. Each new sentence gets those of the old ones that back it."""
    citations = {citation["n"]: citation for citation in citations_in(last)}
    numbers: dict[Passage, list[int]] = {}
    for text, marks in _CITED.findall(last.text):
        cited = [int(n) for n in re.findall(r"\d+", marks) if int(n) in citations]
        source = Source(
            citations[cited[0]]["title"] if cited else "", "", text.replace("**", "").strip(" |-“”")
        )
        numbers |= dict.fromkeys(passages_of(source), cited)

    def cite(support: Sequence[Passage]) -> str:
        quoted = dict.fromkeys(n for passage in support for n in numbers[passage])
        return "".join(answer.cite(source_of(citations[n]), citations[n]["quote"]) for n in quoted)

    # What follows the last citation is notes about the sources.
    text = MARK.sub("", last.text[: last.text.rfind("]") + 1] or last.text)
    prompt = reworking(text, request.message, current_run().options.instructions)
    fill(
        Draft(answer, list(numbers), cite, free=True), REWORKER, prompt, max_tokens=300 + 3 * tokens_in(text)
    )
    if not answer.text:
        answer.status = "not_found"
        answer.add(say("I could not change the answer without adding to its facts. Try other words."))
    elif not answer.citations:
        answer.status = "unverified"
        answer.remarks.append(say("This could not be matched to the sources."))


def list_references(answer: Answer, request: Request, history: Sequence[BaseMessage]) -> None:
    latest = next((citations for turn in reversed(history) if (citations := citations_in(turn))), [])
    works = list({(citation["title"], citation["url"]): citation for citation in latest}.values())
    if not works:
        answer.status = "not_found"
        answer.add(say("No answer in this conversation has cited a source yet."))
        return
    if len(works) > 1:
        listed = [f"{number}. {work['title'][:80]}" for number, work in enumerate(works, 1)]
        number = f"({'|'.join(str(n) for n in range(1, len(works) + 1))})"
        shape = Lines((f"{number}(, {number}){{0,{len(works) - 1}}}",))
        wanted = (
            current_run()
            .model.ask(LIBRARIAN, "\n".join([*listed, f"Request: {request.message}"]), shape)
            .text
        )
        works = [works[int(n) - 1] for n in wanted.split(", ")]
    answer.paragraph(f"```bibtex\n{bibtex(works)}\n```")
