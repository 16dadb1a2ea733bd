"""Ending honestly: saying what was not found, what was held back, and what the reader should know of the sources."""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage

from question_answering.answers.answer import Answer, as_quoted, without_marks
from question_answering.answers.chat import chat
from question_answering.answers.fact import quote
from question_answering.evidence.passages import Passage, sentences
from question_answering.evidence.ranking import UNRELATED
from question_answering.evidence.verifying import likely_quotes
from question_answering.messages import say, translate_finished
from question_answering.request import ON_FILES, PUBLIC, SEARCH_COMMAND, Request, Task
from question_answering.research.notebook import Notebook
from question_answering.research.privacy import ADDRESS, QUERY_WORDS
from question_answering.research.searching import rank
from question_answering.research.toolbox import Toolbox
from question_answering.run import current_run
from question_answering.traits import traits_of

OFFER = "offer"  # a step that the page draws as a button


def admit(
    answer: Answer,
    request: Request,
    toolbox: Toolbox,
    history: Sequence[BaseMessage],
    closest: Sequence[Passage],
) -> None:
    """Nothing answered the request. `closest` is what a doubtful answer rested on."""
    notebook = toolbox.notebook
    observations = list(notebook.observations.values())
    # A tool that is no search was asked about this very request, so a short reply is worth showing as it is.
    if short := [source for source in notebook.addressed[:1] if len(source.text) < 600 and not source.url]:
        answer.paragraph(f"{as_quoted(short[0].text)} {answer.cite(short[0], short[0].text)}")
        return
    # Only where no search could be made may memory stand in. It knows nothing of the user's files.
    looked = [
        seen
        for seen in observations
        if not (seen.error and (traits := traits_of(seen.call.tool)).searches and not traits.alongside)
    ]
    if not looked and request.task not in ON_FILES:
        is_held = bool(notebook.withheld) and not request.may_leave
        if not observations and not notebook.withheld and request.task in PUBLIC:
            answer.remarks.append(say("No search tool is switched on."))
        if request.task is Task.OPERATE:
            answer.remarks.append(say("Nothing was run or saved: no tool for that is switched on."))
        chat(
            answer,
            request if is_held else replace(request, message=request.question),
            history if is_held else (),
        )
        return
    answer.status = "not_found"
    if not observations and not notebook.withheld and ADDRESS.search(request.message):
        answer.paragraph(say("I cannot open that address. Switch on the read-page tool."))
    elif not observations and not notebook.withheld and request.task in ON_FILES:
        answer.paragraph(
            say("I have no files to read. Drop some on the question box, and switch on My files.")
        )
    elif all(seen.error for seen in observations):
        answer.paragraph(say("I could not do this."))
    else:
        answer.paragraph(say("I could not find this in the sources."))
    if closest := closest or _closest(request, toolbox):
        answer.add(say("This is the closest that I found, and it may not answer your question:"), " ")
        quote(answer, closest[:2])


def _closest(request: Request, toolbox: Toolbox) -> list[Passage]:
    best = [entry for entry in rank(toolbox, request, request.query)[:1] if entry.score > UNRELATED / 2]
    return likely_quotes(request.question, best[0].excerpt.passages)[:1] if best else []


def offer_search(answer: Answer, request: Request, toolbox: Toolbox) -> None:
    """Where the gate held a search back and no source answered, the user sees the query and decides."""
    held = toolbox.notebook.withheld
    may_be_public = request.task is Task.FILE and any(traits_of(tool).outside for tool in toolbox.searchers)
    if (held or may_be_public) and answer.status in ("unverified", "not_found"):
        query = " ".join((held[0] if held else request.query).split()[:QUERY_WORDS])
        toolbox.note(OFFER, query, say("Not sent."), outcome="empty")
        command = f"`{SEARCH_COMMAND}{query.replace('`', chr(39))}`"
        answer.remarks.append(
            say("I kept this on your computer. To look it up, send {command}", command=command)
        )


def add_caveats(answer: Answer, notebook: Notebook) -> None:
    """How old the sources are, how much of them was read, and what was out of reach."""
    sources = list(dict.fromkeys(source for source, _ in answer.cited))
    caveats = []
    if dates := [source.published or source.retrieved for source in sources if source.changing]:
        caveats.append(say("As of {date}.", date=max(dates)[:10]))
    said = " ".join(note for seen in notebook.observations.values() for note in seen.findings.notes)
    for extent in ("snippet", "abstract", "opening"):
        if extent not in said and (
            titles := list(dict.fromkeys(s.title for s in sources if s.extent == extent))
        ):
            caveats.append(_partly_read(extent, titles[0] + (f" (+{len(titles) - 1})" if titles[1:] else "")))
    for seen in notebook.observations.values():
        # Beside a good answer, what went wrong on the way to it belongs in the steps.
        traits, was_cited = traits_of(seen.call.tool), not set(seen.findings.sources).isdisjoint(sources)
        if (
            answer.status != "answered"
            or not traits.searches
            or seen.is_computed
            or (was_cited and not traits.outside)
        ):
            caveats += [_relayed(note) for note in (*seen.findings.notes, seen.error)]
    shown = [caveat for caveat in dict.fromkeys(caveats) if caveat and caveat not in answer.text]
    answer.paragraph(" ".join([*map(without_marks, shown[:8]), *dict.fromkeys(answer.remarks)]))


def _relayed(message: str) -> str:
    """Tools keep their messages in English, and may have joined two."""
    language = current_run().language
    if language == "en":
        return message
    return " ".join(
        translate_finished(part, language) for part in sentences(translate_finished(message, language))
    )


def _partly_read(extent: str, title: str) -> str:
    if extent == "snippet":
        return say("Only a search snippet of {title} was read.", title=title)
    if extent == "abstract":
        return say("Only the abstract of {title} was read.", title=title)
    return say("Only the opening of {title} was readable.", title=title)
