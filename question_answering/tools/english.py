"""A query for a service that knows only English."""

import re

from question_answering.asking import Lines
from question_answering.errors import ToolError
from question_answering.evidence.words import keywords, language_of, mentions
from question_answering.messages import say
from question_answering.prompts.tools import SEARCH_WORDS
from question_answering.run import current_run
from question_answering.tools.arguments import request_text

_ENGLISH_LINE = Lines((r"[A-Za-z0-9][A-Za-z0-9 ,.+*/%()'-]{1,120}",))


def model_knows(language: str) -> bool:
    model = current_run().bound_model
    return model is not None and (model.languages is None or language in model.languages)


def _translated(text: str, service: str) -> tuple[str, list[str]]:
    """The query, and a note where it is not the user's own words."""
    if (language := language_of(text)) == "en":
        return text, []
    if model_knows(language):
        query = current_run().model.ask(SEARCH_WORDS, text, _ENGLISH_LINE, max_tokens=130).text.strip()
    else:
        query = " ".join(re.findall(r"[A-Za-z][A-Za-z0-9-]+", " ".join(keywords(text))))
    if not query:
        raise _untranslated(service)
    return query, [_asked(service, query)]


def checked_english(argument: str, service: str) -> tuple[str, list[str]]:
    """The same for what the model wrote. One that cannot read the request made up all but what it copied."""
    request = request_text()
    if (language := language_of(request)) == "en" or language_of(argument) != "en":
        return _translated(argument, service)
    if not model_knows(language):
        argument = " ".join(word for word in argument.split() if mentions(request, word))
        if not argument:
            raise _untranslated(service)
    return argument, [_asked(service, argument)]


def _asked(service: str, query: str) -> str:
    return say("Asked {service} for: {query}", service=service, query=query)


def _untranslated(service: str) -> ToolError:
    return ToolError(
        say("{service} needs English, and this model cannot translate. Ask in English.", service=service)
    )
