"""Checking the arguments that a model filled in against what the user wrote."""

from collections import Counter
from decimal import Decimal

from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.words import language_of
from question_answering.request import Task
from question_answering.run import current_run

MAX_IN_WORDS = 20


def request_text() -> str:
    """Empty where there is nothing to check against: a direct call, or a step that may use what others found."""
    run = current_run()
    if run.request is None:
        return run.question
    if run.request.task is Task.STEPS:
        return ""
    return "\n".join(dict.fromkeys((run.request.message, run.request.question)))


def numbers_in(text: str) -> Counter[Decimal]:
    """How often each stands in the text. The message and its rewording do not count twice."""
    counts: Counter[Decimal] = Counter()
    for line in text.split("\n"):
        counts |= Counter(number.value for number in find_numbers(line))
    return counts


def is_given(number: int) -> bool:
    request = request_text()
    return not request or Decimal(abs(number)) in numbers_in(request)


def may_be_in_words(number: int) -> bool:
    """Code reads number words only in English, so in other languages it must trust a small number."""
    foreign = current_run().language != "en" or language_of(request_text()) != "en"
    return foreign and abs(number) <= MAX_IN_WORDS


def checked_count(count: int, topic: str) -> int | None:
    """None where the request holds no such number, or only as part of the topic: "Llama 3 papers"."""
    if count < 1:
        return None
    if not (request := request_text()):
        return count
    if held := numbers_in(request)[Decimal(count)]:
        return count if held > numbers_in(topic)[Decimal(count)] else None
    return count if may_be_in_words(count) else None
