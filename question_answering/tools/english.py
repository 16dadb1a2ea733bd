"""A query for a service that knows only English."""

import re

from question_answering.asking import Lines, Role
from question_answering.errors import ToolError
from question_answering.evidence.words import keywords, language_of
from question_answering.run import current_run

SEARCH_WORDS = Role(
    "search-words",
    "Turn the text into a short English search query. Leave out words that only ask.",
    (
        ("태양 전지 효율을 높이는 방법 알려줘", "solar cell efficiency"),
        ("금의 녹는점은 몇 도야?", "melting point of gold"),
    ),
)
_ENGLISH_LINE = Lines((r"[A-Za-z0-9][A-Za-z0-9 ,.+*/%()'-]{1,120}",))


def model_knows(language: str) -> bool:
    model = current_run().bound_model
    return model is not None and (model.languages is None or language in model.languages)


def in_english(text: str, service: str) -> tuple[str, list[str]]:
    """The query, and a note where it is not the user's own words."""
    if (language := language_of(text)) == "en":
        return text, []
    if model_knows(language):
        query = current_run().model.ask(SEARCH_WORDS, text, _ENGLISH_LINE, max_tokens=130).text.strip()
    else:
        query = " ".join(re.findall(r"[A-Za-z][A-Za-z0-9-]+", " ".join(keywords(text))))
    if not query:
        raise ToolError(f"{service} needs English, and this model cannot translate. Ask in English.")
    return query, [f"{service} 검색어: {query}" if language == "ko" else f"Asked {service} for: {query}"]
