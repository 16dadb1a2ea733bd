"""What the tools that answer with a list have in common."""

import re

from question_answering.tools.periods import NUMBER, number_in

MAX_COUNT = 20
# Elsewhere a number is part of a name: "Llama 3 papers", "해리포터 1편 예고편".
_BEFORE_A_COUNT = (
    r"(?:^|[,:.] |\b(?:find|list|show|give|get|fetch|recommend|suggest|summari[sz]e|need|want|like|watch|"
    r"me|us|the|for|to|up|top|best|latest|recent|just|only|please) )"
)
_AFTER_A_COUNT = r"[을를의]| ?정도| (?:좀|찾|추천|보여|알려|골라|요약|정리)|\W*$|,"


def count_in(request: str, things: str) -> tuple[int | None, str]:
    """How many `things` (a pattern) the request asks for, and the request without that number."""
    match = re.search(
        rf"{_BEFORE_A_COUNT}(?P<english>{NUMBER})(?=(?: [\w-]+){{0,3}} (?:{things})\b)"
        rf"|(?<![\w.])(?P<korean>{NUMBER}) ?[개편건](?:만|(?={_AFTER_A_COUNT}))",
        request,
        re.IGNORECASE,
    )
    if not match:
        return None, request
    group = match.lastgroup or 0
    return number_in(match[group]), request[: match.start(group)] + request[match.end() :]


def inline(text: str) -> str:
    """A service's text on one line of a report, where a bracket would pass for a citation or a link."""
    return " ".join(text.replace("[", "(").replace("]", ")").split())
