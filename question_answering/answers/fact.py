"""A short answer as one sentence with its value in bold, and what tools computed as they gave it."""

import re
from collections.abc import Sequence
from decimal import Decimal

from question_answering.answers.answer import MARK, Answer, as_quoted, without_marks
from question_answering.evidence.facts import Fact
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.passages import Passage, subject_of
from question_answering.evidence.source import Findings
from question_answering.evidence.words import plain, terms
from question_answering.messages import say

_LEAD_WORDS = 25  # a value that stands later in its sentence is also put first
_ASIDE = re.compile(r" \([^()]{25,}\)")


def state(answer: Answer, fact: Fact, rivals: Sequence[Passage] = ()) -> None:
    value, sentence = without_marks(fact.value), without_marks(fact.sentence).replace("**", "")
    answer.short = value
    # The sentence may write the same figure in another way, with commas or a currency sign.
    figures = [sentence[n.start : n.end] for n in find_numbers(sentence) if str(n.value) == value]
    value = figures[0] if figures else value
    verdict = {"yes": say("Yes"), "no": say("No")}.get(plain(value))
    copied = next((passage for passage in fact.support if passage.text == fact.sentence), None)
    if copied:  # a source's own sentence may be long, or about "her"
        subject = subject_of(copied.source)
        is_named = copied.source.private or not copied.terms.isdisjoint(terms(subject))
        sentence = copied.standing_alone if is_named else f"{subject}: {copied.text}"
        sentence = _ASIDE.sub(lambda aside: aside[0] * (value in aside[0]), without_marks(sentence))
    found = (
        None if verdict else re.search(rf"(?<![^\W_]){re.escape(value)}(?![a-z0-9])", sentence, re.IGNORECASE)
    )
    if found and len(sentence[: found.end()].split()) <= _LEAD_WORDS:
        lead = f"{sentence[: found.start()]}**{found[0]}**{sentence[found.end() :]}"
    else:
        told = sentence[len(value) + 2 :] if sentence.lower().startswith(f"{value.lower()}, ") else sentence
        lead = f"**{verdict or value}**. {told[:1].upper()}{told[1:]}".strip()
    answer.paragraph(answer.backed(lead, fact.support).strip())
    # A quote that the sentence only repeats is one click away.
    said = set(terms(lead))
    quote(
        answer,
        [passage for passage in fact.support if passage is not copied and len(passage.terms - said) > 2],
    )
    if rivals:
        answer.paragraph(say("Other sources give a different figure:"))
        for index, passage in enumerate(rivals):
            line = f"{passage.source.title}, {passage.source.published or say('undated')}: {passage.text}"
            answer.add(f"- {as_quoted(line)} {answer.marks([passage])}", "\n" if index else "\n\n")


def quote(answer: Answer, passages: Sequence[Passage]) -> None:
    answer.paragraph(" ".join(f"“{as_quoted(p.standing_alone)}” {answer.marks([p])}" for p in passages))


def show_computed(answer: Answer, findings: Findings, *, headline: bool = True) -> None:
    def renumber(mark: re.Match[str]) -> str:
        numbers = [int(n) for n in mark[1].split(",") if 0 < int(n) <= len(findings.sources)]
        sources = [findings.sources[n - 1] for n in numbers]
        return " " * bool(sources) + "".join(answer.cite(source, source.text) for source in sources)

    if headline:
        answer.short = findings.value
    if findings.assumed:
        answer.status = "unverified"
        figures = ", ".join(findings.assumed)
        answer.remarks.append(
            say("You did not give {figures}: that comes from the model's memory.", figures=figures)
        )
    if findings.report:
        answer.paragraph(MARK.sub(renumber, findings.report) if findings.sources else findings.report)
        return
    value = findings.value or ""
    if "\n" in value:
        answer.paragraph(f"```\n{value.replace('```', '` ` `')}\n```")
    elif headline:
        is_long = re.fullmatch(r"-?\d{5,30}(\.\d+)?", value)
        answer.paragraph(say("**{value}**", value=f"{Decimal(value):,}" if is_long else value))
    answer.paragraph("  \n".join(findings.working.splitlines()))
