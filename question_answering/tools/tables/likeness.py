"""Which names and cells are near a question's words in meaning."""

from collections.abc import Sequence

from question_answering.evidence.words import keywords, language_of, terms
from question_answering.run import current_run
from question_answering.tools.tables.columns import Column

_MOST_WORDS, _MOST_COLUMNS = 12, 5
_SAME, _LEAD = 0.7, 0.15


def likeness(question: str, texts: Sequence[str]) -> dict[str, float]:
    """From 0 to 1, for those that can be judged. To the embedder, all short Korean words are alike."""
    asked = set(terms(question))
    found = {text: 1.0 for text in texts if asked.intersection(terms(text))}
    if embed := current_run().judges.embedder():
        words = [word for word in keywords(question)[:_MOST_WORDS] if len(word) > 2 or not word.isascii()]
        meanings = [embed(word) for word in words]
        for text in texts if meanings else ():
            if text not in found and not language_of(text) == language_of(question) == "ko":
                own = embed(text.replace("_", " "))
                found[text] = max(float(meaning @ own) for meaning in meanings)
    return found


def kinds_meant(question: str, columns: Sequence[Column]) -> list[tuple[Column, str]]:
    """Fuel for "petrol": in each column, the one kind that is much nearer than the rest, if there is one."""
    found = []
    for column in [column for column in columns if column.is_category][:_MOST_COLUMNS]:
        alike = likeness(question, column.distinct.to_pylist())
        best, second, *_ = [*sorted(alike.values(), reverse=True), 0, 0]
        kind = max(alike, key=alike.__getitem__, default="")
        if (
            best >= max(_SAME, second + _LEAD) and len(kind.encode()) > 3
        ):  # a very short word is like any other
            found.append((column, kind))
    return found
