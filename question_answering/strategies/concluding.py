"""Turning what a strategy found into the answer, and saying plainly what it lacks."""

import re

from question_answering.evidence.disagreement import rival_figures
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import parse
from question_answering.evidence.source import Findings
from question_answering.strategies.answer import MARK, without_marks
from question_answering.strategies.chatting import chat
from question_answering.strategies.explaining import explain, list_entries
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import Reading, read
from question_answering.strategies.selecting import select
from question_answering.strategies.tabulating import figure_for_each
from question_answering.traits import traits_of


def conclude(inquiry: Inquiry, reading: Reading | None = None) -> None:
    """`reading` is the strategy's short answer. Without one, the evidence is read now."""
    question = inquiry.question
    inquiry.release_reserve()
    if not inquiry.computed and (list_entries(inquiry) or figure_for_each(inquiry)):
        return
    if reading is None and inquiry.evidence.sources and not inquiry.computed:
        if parse(question).form == "prose":
            explain(inquiry)
        else:
            reading = read(inquiry, question, select(inquiry, question, inquiry.budget))
    if reading and parse(question).wants_names_for(reading.value or "") and explain(inquiry):
        reading = None
    if reading and reading.is_credible:
        _state(inquiry, reading, headline=not inquiry.computed)
    for findings in inquiry.computed:
        show_computed(inquiry, findings)
    if not inquiry.answer.text:
        _quote_tools(inquiry)
    if not inquiry.answer.text:
        _admit(inquiry)


def quote(inquiry: Inquiry, passage: Passage, gap: str = " ") -> None:
    inquiry.answer.add(inquiry.answer.backed(passage.standing_alone, [passage]), gap)


def _state(inquiry: Inquiry, reading: Reading, *, headline: bool) -> None:
    answer, value = inquiry.answer, without_marks(reading.value or "")
    if headline:
        answer.short = value
        answer.paragraph(
            inquiry.sentence("answer", inquiry.sentence(value) if value in ("yes", "no") else value)
        )
    for index, passage in enumerate(reading.support):
        quote(inquiry, passage, " " if index else "\n\n")
    if rivals := rival_figures(value, reading.support[-1], inquiry.rank(reading.question)):
        answer.paragraph(inquiry.sentence("disagree"))
        for index, passage in enumerate(rivals):
            source = passage.source
            line = f"{source.title}, {source.published or inquiry.sentence('undated')}: {passage.text}"
            answer.add(f"- {answer.backed(line, [passage])}", "\n" if index else "\n\n")


def show_computed(inquiry: Inquiry, findings: Findings) -> None:
    answer = inquiry.answer
    answer.short = findings.value

    def renumber(mark: re.Match[str]) -> str:
        numbers = [int(n) for n in mark[1].split(",") if 0 < int(n) <= len(findings.sources)]
        sources = [findings.sources[n - 1] for n in numbers]
        return " " * bool(sources) + "".join(answer.cite(source, source.text) for source in sources)

    if findings.report:
        answer.paragraph(MARK.sub(renumber, findings.report) if findings.sources else findings.report)
        return
    value = findings.value or ""
    answer.paragraph(
        f"```\n{value.replace('```', '` ` `')}\n```" if "\n" in value else inquiry.sentence("answer", value)
    )
    answer.paragraph("  \n".join(findings.working.splitlines()))


def _quote_tools(inquiry: Inquiry) -> None:
    """A tool that is no search was asked about this very request, so its reply is worth showing as it is."""
    for observation in inquiry.toolbox.observations.values():
        sources = observation.findings.sources
        if sources and not traits_of(observation.call.tool).searches and len(sources[0].text) < 600:
            text = sources[0].text
            inquiry.answer.paragraph(f"{without_marks(text)} {inquiry.answer.cite(sources[0], text)}")


def _admit(inquiry: Inquiry) -> None:
    answer, observations = inquiry.answer, list(inquiry.toolbox.observations.values())
    looked = [seen for seen in observations if not seen.error or not traits_of(seen.call.tool).searches]
    if not looked and inquiry.can_write:
        answer.status = "unverified"
        chat(inquiry, inquiry.question, max_tokens=160)
        answer.paragraph(inquiry.sentence("unverified"))
        return
    answer.status = "not_found"
    answer.paragraph(inquiry.sentence("not_found"))
    searched = "; ".join(f'{seen.call.tool.name} "{seen.call.text[:120]}"' for seen in looked[:3])
    answer.paragraph(inquiry.sentence("searched", without_marks(searched)) if searched else "")


def add_caveats(inquiry: Inquiry) -> None:
    """What the reader should know of the sources: how old, how much was read, and what was out of reach."""
    sources = list(dict.fromkeys(source for source, _ in inquiry.answer.cited))
    caveats = list(inquiry.remarks)
    if dates := [source.published or source.retrieved for source in sources if source.changing]:
        caveats.append(inquiry.sentence("as_of", max(dates)[:10]))
    said = " ".join(note for seen in inquiry.toolbox.observations.values() for note in seen.findings.notes)
    for extent in ("snippet", "abstract", "opening"):
        if extent not in said and (titles := [source.title for source in sources if source.extent == extent]):
            caveats.append(
                inquiry.sentence(
                    extent, titles[0] + (f" (+{len(set(titles)) - 1})" if len(set(titles)) > 1 else "")
                )
            )
    for observation in inquiry.toolbox.observations.values():
        caveats += [*observation.findings.notes, observation.error]
    shown = [caveat for caveat in dict.fromkeys(caveats) if caveat and caveat not in inquiry.answer.text]
    inquiry.answer.paragraph(without_marks(" ".join(shown[:8])))
