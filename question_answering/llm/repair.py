"""Making the most of a reply that no decoder constrained."""

import json
import re
from collections.abc import Iterable, Iterator

from question_answering.asking import Json, Lines, OneOf, Shape

_OPENING = ("<think>", "<thinking>", "[THINK]")
_CLOSING = ("</think>", "</thinking>", "[/THINK]")
_TAGS = _OPENING + _CLOSING
_TAG = re.compile(f"({'|'.join(map(re.escape, _TAGS))})")
_INVENTED = re.compile(r"[*#]*\bObservation\W{0,2}:.*", re.DOTALL)
_DENIAL = re.compile(r"\b(no|not|never|cannot|neither|nor)\b|n['’]t\b|아니|아닙|않|없", re.IGNORECASE)
_TRIMMED = " \t\r\n\"'`*“”‘’.,!:;"
FEW_OPTIONS = 20


def without_thinking(pieces: Iterable[str]) -> Iterator[str]:
    """Drop think blocks, even when a tag is split between pieces or never closed."""
    held, thinking, after_tag = "", False, False
    for piece in pieces:
        *parts, held = _TAG.split(held + piece)
        unsure = held[max(held.rfind("<"), held.rfind("["), 0) :]
        unsure = unsure if any(tag.startswith(unsure) for tag in _TAGS) else ""
        parts.append(held.removesuffix(unsure))
        held = unsure
        for part in parts:
            if part in _TAGS:
                thinking, after_tag = part in _OPENING, True
            elif not thinking and (text := part.lstrip() if after_tag else part):
                after_tag = False
                yield text
    if held and not thinking and len(held) < 3:  # any longer, and it is a tag that was cut off
        yield held


def closes_unopened(text: str) -> bool | None:
    """Whether its first think tag is a closing one. None if it has no tag."""
    tag = _TAG.search(text)
    return tag[0] in _CLOSING if tag else None


def after_thinking(text: str) -> str:
    """For a whole reply, where thinking may also have been opened by the model's own template."""
    ends = [match.end() for match in _TAG.finditer(text) if match[0] in _CLOSING]
    return "".join(without_thinking([text[ends[-1] :] if ends else text])).strip()


def without_echo(pieces: Iterable[str], lead: str) -> Iterator[str]:
    """Drop the lead, which some models repeat before they go on."""
    rest, start, expected = iter(pieces), "", lead.strip()
    for piece in rest if expected else ():
        start += piece
        if len(start.lstrip()) > len(expected) or not expected.startswith(start.lstrip()):
            break
    if expected and start.lstrip().startswith(expected):
        start = start.lstrip().removeprefix(expected).removeprefix(lead[len(lead.rstrip()) :])
    if start:
        yield start
    yield from rest


def describe(shape: Shape, prompt: str, *, in_full: bool) -> str:
    """The shape in words. Patterns are long, so examples stand in for them unless `in_full`."""
    if isinstance(shape, Json):
        return (
            f"Reply with only a JSON object under this schema: {json.dumps(shape.schema, ensure_ascii=False)}"
        )
    if isinstance(shape, Lines):
        if not in_full:
            return "Reply in exactly the form of your earlier replies."
        count = f"{shape.required} to {len(shape.patterns)}".removeprefix(f"{len(shape.patterns)} to ")
        patterns = "\n".join(shape.patterns)
        return f"Reply with only {count} line(s), which match these regular expressions in order:\n{patterns}"
    listed = [option for option in shape.options if len(shape.options) <= FEW_OPTIONS or option not in prompt]
    if len(listed) == len(shape.options):
        return f"Reply with only one of: {' | '.join(listed)}"
    others = f", or one of: {' | '.join(listed)}" if listed else "."
    return f"Reply with only a few words copied exactly from the text above{others}"


def snap(reply: str, shape: Shape, prompt: str) -> str | None:
    """The text in this shape that the reply plainly means, or None."""
    if shape.accepts(reply):
        return reply
    if isinstance(shape, Json):
        return _snap_json(reply, shape)
    reply = _INVENTED.sub("", reply)
    return _snap_option(reply, shape, prompt) if isinstance(shape, OneOf) else _snap_lines(reply, shape)


def _snap_json(reply: str, shape: Json) -> str | None:
    for brace in re.finditer(r"\{", reply):
        try:
            value, _ = json.JSONDecoder(strict=False).raw_decode(reply, brace.start())
        except ValueError:
            continue
        text = json.dumps(value, ensure_ascii=False)
        if shape.accepts(text):
            return text
    return None


def _snap_lines(reply: str, shape: Lines) -> str | None:
    lines = [line.replace("**", "").strip(" \t\r`") for line in reply.split("\n")]
    lines = [line for line in lines if line]
    for length in range(min(len(lines), len(shape.patterns)), shape.required - 1, -1):
        for start in range(len(lines) - length + 1):
            if shape.accepts(text := "\n".join(lines[start : start + length])):
                return text
    return None


def _snap_option(reply: str, shape: OneOf, prompt: str) -> str | None:
    options = {_plain(option): option for option in reversed(shape.options) if _plain(option)}
    first_line = reply.strip().partition("\n")[0]
    labelled = re.findall(r"(?im)^\W*(?:final )?(?:answer|action|tool)\W{0,2}:(.*)", reply)
    verdict = re.findall(r"(?i)^\W*(yes|no)[,.]", reply)
    for candidate in (reply, first_line, *labelled, *verdict):
        if _plain(candidate) in options:
            return options[_plain(candidate)]
    if _DENIAL.search(reply):  # "It is not Porto" does not mean Porto
        return None
    named = [option for option in options if _contains(_plain(reply), option)]
    longest = [option for option in named if not any(option != o and _contains(o, option) for o in named)]
    if len(longest) > 1:  # a full sentence repeats the question's words around the answer
        asked = _plain(" ".join(line for line in prompt.splitlines() if line.rstrip().endswith("?")))
        longest = [option for option in longest if not _contains(asked, option)]
    return options[longest[0]] if len(longest) == 1 else None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(_TRIMMED).replace("’", "'")


def _contains(text: str, phrase: str) -> bool:
    """As whole words or numbers. A Korean particle may follow."""
    pattern = rf"(?<![^\W_])(?<!\d[.,]){re.escape(phrase)}(?![a-z0-9À-ɏ]|[.,]\d)"
    return phrase in text and re.search(pattern, text) is not None
