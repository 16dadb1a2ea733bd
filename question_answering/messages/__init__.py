"""Every sentence that users see. The English text stands in the code, and is the key into each catalogue.

A language's catalogue is a folder here, with a TOML file for each part of the product.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files

from question_answering.run import current_run

_FIELD = re.compile(r"\\\{(\w+)\\\}")


def say(english: str, /, **values: object) -> str:
    """In the language of the request that is being answered."""
    return translate(english, current_run().language, **values)


def translate(english: str, language: str, /, **values: object) -> str:
    return catalogue(language).get(english, english).format(**values)


def translate_finished(message: str, language: str) -> str:
    """For a message whose values were filled in before its reader was known, such as a stored error."""
    for pattern, template in _patterns(language):
        if match := pattern.fullmatch(message):
            return template.format(**match.groupdict())
    return message


@cache
def catalogue(language: str, part: str = "") -> dict[str, str]:
    folder = files(__package__) / language
    parts = [file for file in folder.iterdir() if file.name.startswith(part)] if folder.is_dir() else []
    return {key: text for file in parts for key, text in tomllib.loads(file.read_text("utf-8")).items()}


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(_FIELD.sub(r"(?P<\1>.{1,300}?)", re.escape(english))), template)
        for english, template in catalogue(language, "relayed").items()
    ]
