"""Steps and results as plain words and as Markdown, for everything but the page."""

import re
from collections.abc import Sequence

from question_answering.events import (
    Citation,
    Event,
    Planned,
    Progress,
    Result,
    Status,
    StepFinished,
    StepStarted,
    Thought,
)
from question_answering.markup import is_web_address

STATUS_NOTES: dict[Status, str] = {
    "unverified": "Unverified: no source backs this answer.",
    "cut_short": "Cut short: stopped, or out of steps or time.",
}
SOURCES_HEADING = "\n\nSources:\n\n"
_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,}).*")
_INLINE = re.compile(
    r"""(?P<code> (?<!`) (?P<ticks>`+) (?!`) .+? (?<!`) (?P=ticks) (?!`) )
    | \\[^\w\s] | ` | ~~~ | <(?=[A-Za-z/!?]) | !(?=\[)
    # A link's target or label that could swallow the backtick which opens some code:
    | \] (?= \( (?! (?: [^`\s()<\\] | \([^`\s()\\]*\) )* \) ) | \[ (?! [^`\[\]\\]* \] ) )""",
    re.VERBOSE,
)
_DEFUSED = {"`": "&#96;", "~~~": "&#126;" * 3, "<": "&lt;", "\\<": "&lt;", "!": "!\\", "]": "]\\"}
# The end of a growing text, from the first mark whose meaning depends on what follows.
_UNDECIDED = re.compile(r"(?:^ *(?:[`~].*)?|(?:`.*|\]\(.*|\]\[[^\]]*+|[\\!<~\]])++)\Z")
_OUTCOMES = {"ok": "Found", "empty": "Nothing", "failed": "Failed"}


def step_line(event: Event) -> str:
    """Empty for an event that is no step."""
    match event:
        case Thought(text) | Progress(text):
            return one_line(text)
        case Planned(steps):
            return one_line("Plan: " + "; ".join(f"{step.label} {step.tool}: {step.input}" for step in steps))
        case StepStarted(tool=tool, input=text):
            return one_line(f"{tool}: {text}")
        case StepFinished(output=output, outcome=outcome, seconds=seconds):
            return f"{_OUTCOMES[outcome]} ({seconds:.1f} s): {one_line(output)[:300]}"
    return ""


def one_line(text: str) -> str:
    return " ".join(text.split())


def source_label(source: Citation) -> str:
    partial = "" if source["extent"] == "full" else f"{source['extent']} only"
    details = [source["title"], source["locator"], *source["authors"], source["published"], partial]
    return one_line(", ".join(filter(None, details)))


def literal_markdown(text: str) -> str:
    """One line that every Markdown viewer shows as written."""
    return re.sub(r"[\\`*_\[\]<>&~$#|]", r"\\\g<0>", one_line(text))


def inert_markdown(text: str, *, whole: bool = True) -> str:
    """The same Markdown with no image or HTML, which someone else's viewer would load or run.

    Unless `whole`, the text is still growing, and what is returned is the start of the final result.
    """
    lines, fence, indent = [], "", 0
    text = re.sub("\r\n?", "\n", text)
    if not whole:
        done, newline, last = text.rpartition("\n")
        text = done + newline + _UNDECIDED.sub("", last, count=1)
    for line in text.split("\n"):
        # A code block moves to the margin, where no list around it can end it early.
        if fence:
            line = line[:indent].lstrip(" ") + line[indent:]
            fence = "" if re.fullmatch(rf" {{0,3}}{fence}{fence[0]}*[ \t]*", line) else fence
        elif opening := _FENCE.fullmatch(line):
            indent, fence = len(opening[1]), opening[2]
            line = line[indent:].replace("|", " ")  # which would make it the head of a table
        else:
            line = _inert_line(line)
        lines.append(line)
    return "\n".join([*lines, fence] if whole and fence else lines)


def _inert_line(line: str) -> str:
    """Code stays as written wherever every viewer takes it for code. Elsewhere it becomes plain text."""
    parts, end, in_address, parted = [], 0, False, False
    for mark in _INLINE.finditer(line):
        parts.append(line[end : mark.start()])
        text, end = mark[0], mark.end()
        *earlier, word = (parts[-1] + text * (not mark["code"])).split(" ")
        in_address = (in_address and not earlier) or bool(re.search(r"<|://|www\.", word))
        if not mark["code"]:
            parts.append(_DEFUSED.get(text, text))
            continue
        parted |= "|" in text  # in a table, that ends the cell and the code with it
        if in_address or (parted and re.search(r"<|!\[|\]\(", text)):
            text = re.sub(r"[\\`<\[\]&*_~]", lambda char: f"&#{ord(char[0])};", text)
        parts.append(text)
    return "".join([*parts, line[end:]])


def answer_markdown(result: Result) -> str:
    """The answer, which holds its own warnings, and its references."""
    return cited_markdown(result["output"], result["sources"])


def cited_markdown(output: str, sources: Sequence[Citation]) -> str:
    text = inert_markdown(output)
    if sources:
        text += SOURCES_HEADING + "\n".join(map(_reference, sources))
    return text


def _reference(source: Citation) -> str:
    label, url = literal_markdown(source_label(source)), source["url"]
    if is_web_address(url):
        url = re.sub(r"[\x00-\x20<>()\\`]", lambda match: f"%{ord(match[0]):02X}", url)
        label = f"[{label}](<{url}>)"
    quote = f": “{literal_markdown(source['quote'])}”" if source["quote"] else ""
    return f"- [{source['n']}] {label}{quote}"
