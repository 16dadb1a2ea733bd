"""Steps and results as plain words and as Markdown, for everything but the page."""

import re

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
    lines, fence = [], ""
    text = re.sub("\r\n?", "\n", text)
    if not whole:  # what these mean depends on what follows
        text = re.sub(r"(?m)^`.*\Z|(?<![!<`~])[!<`~]+\Z", "", text)
    for line in text.split("\n"):
        if fence:
            fence = "" if re.fullmatch(rf" {{0,3}}{fence}`*[ \t]*", line) else fence
        elif opening := re.fullmatch(r"(`{3,})[^`]*", line):
            fence = opening[1]
        else:
            line = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", line).replace("![", "!\\[")
            line = line.replace("```", "&#96;" * 3).replace("~~~", "&#126;" * 3)  # a fence we do not track
        lines.append(line)
    return "\n".join([*lines, fence] if whole and fence else lines)


def answer_markdown(result: Result) -> str:
    """The answer, which holds its own warnings, and its references."""
    text = inert_markdown(result["output"])
    if result["sources"]:
        text += SOURCES_HEADING + "\n".join(map(_reference, result["sources"]))
    return text


def _reference(source: Citation) -> str:
    label, url = literal_markdown(source_label(source)), source["url"]
    if is_web_address(url):
        url = re.sub(r"[\x00-\x20<>()\\`]", lambda match: f"%{ord(match[0]):02X}", url)
        label = f"[{label}](<{url}>)"
    quote = f": “{literal_markdown(source['quote'])}”" if source["quote"] else ""
    return f"- [{source['n']}] {label}{quote}"
