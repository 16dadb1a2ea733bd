"""A checked text as a reply: each claim with its mark and its quote. A later turn reads the claims back from it."""

import re
from collections.abc import Sequence

from question_answering.answers.answer import Answer
from question_answering.evidence.verdicts import Mark, Verdict
from question_answering.messages import say
from question_answering.reporting import literal_markdown

_LINE = re.compile(rf"^(\d+)\. \*\*([{''.join(Mark)}]) [^*\n]+\*\* (.+)$", re.MULTILINE)


def show_verdict(number: int, claim: str, verdict: Verdict | None, answer: Answer) -> None:
    """Without a verdict, there was nothing to check it against."""
    labels = {
        Mark.SUPPORTED: say("Supported:"),
        Mark.CONTRADICTED: say("Contradicted:"),
        Mark.NOT_FOUND: say("Not found:"),
    }
    label = f"{verdict.mark} {labels[verdict.mark]}" if verdict else f"{Mark.NOT_FOUND} {say('Not checked:')}"
    lines = [f"{number}. **{label}** {literal_markdown(claim)}"]
    for quote in verdict.quotes if verdict else ():
        lines.append(f"{' ' * len(f'{number}. ')}“{literal_markdown(quote.text)}” {answer.marks([quote])}")
    show_line("  \n".join(lines), answer)


def show_line(text: str, answer: Answer) -> None:
    """It ends its line, or a terminal would write the next word of progress into it."""
    answer.add(text and f"{text}\n", "\n")


def show_tally(marks: Sequence[Mark], skipped: Sequence[str], answer: Answer) -> None:
    if marks:
        counts = {mark.name.lower(): marks.count(mark) for mark in Mark}
        answer.paragraph(
            say("**Supported: {supported}. Contradicted: {contradicted}. Not found: {not_found}.**", **counts)
        )
    else:
        answer.status = "unverified"
    if skipped:
        starts = (f"“{literal_markdown(text[:60])}{'…' * (len(text) > 60)}”" for text in skipped)
        answer.paragraph(say("Passed over, as they state no fact: {sentences}", sentences=" ".join(starts)))


def show_offer(queries: Sequence[str], more: int, command: str, answer: Answer) -> None:
    answer.paragraph(say("I can look further in outside sources. Only these searches would be sent:"))
    answer.paragraph("\n".join(f"- {literal_markdown(query)}" for query in queries))
    if more:
        answer.paragraph(say("{count} more will be offered after these.", count=more))
    answer.paragraph(
        say(
            "To approve them, send {command} (in a terminal, with the text after it).", command=f"`{command}`"
        )
    )


def claims_in(reply: str) -> list[tuple[int, Mark, str]]:
    return [
        (int(n), Mark(mark), re.sub(r"\\(.)", r"\1", text).strip()) for n, mark, text in _LINE.findall(reply)
    ]
