"""What the tools that answer with a list have in common."""

import re

from question_answering.tools.periods import NUMBER, number_in

MAX_COUNT = 20


def count_in(request: str, things: str) -> tuple[int | None, str]:
    """How many `things` (a pattern) the request asks for, and the request without that number."""
    match = re.search(
        rf"(?<![\w.-])({NUMBER})(?=(?: [\w-]+){{0,3}} (?:{things})\b)"
        rf"|(?<![\w.])({NUMBER}) ?(?:개|편|건)(?!월)만?",
        request,
        re.IGNORECASE,
    )
    if not match:
        return None, request
    return number_in(match[1] or match[2]), request[: match.start()] + request[match.end() :]


def inline(text: str) -> str:
    """A service's text on one line of a report, where a bracket would pass for a citation or a link."""
    return " ".join(text.replace("[", "(").replace("]", ")").split())
