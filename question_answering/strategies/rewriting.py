"""The question as it should be searched: standing alone, with its years spelled out, and in English too."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from question_answering.asking import Lines, Role
from question_answering.evidence.words import keywords, names, terms
from question_answering.strategies.answer import citations_in, without_marks
from question_answering.strategies.editing import is_rewording
from question_answering.strategies.inquiry import Inquiry

_POINTS_BACK = re.compile(
    r"\b(?:he|she|it(?! (?:possible|true|safe|ok|take to))"
    r"|they|him|her|them|his|its|their|this(?! (?:year|month|week)\b)|these|those|else)\b(?! own)"
    r"|\b(?:that|there)\W*$"
    r"|\b(?:is|was|of|about|in|did|does) that\b|^(?:and|what about|how about)\b"
    r"|(?:^|\s)(?:그|그녀|그것|그건|그게|그거|거기|그럼|방금|이것)(?:[은는이가의을를]|에서)?\b",
    re.IGNORECASE,
)
_WHICH_OF = re.compile(r"^(who|which)(?: one)? of (?:them|these|those|the two)(?: two)?\b", re.IGNORECASE)
_MEANS_TWO = re.compile(
    rf"{_WHICH_OF.pattern}|\bthey both\b|\bboth of them\b|\bthe two\W*$|^(?=.*\b(?:apart|same)\b).*\bthey\b",
    re.IGNORECASE,
)
_YEARS = (("last year|작년|지난해", -1), ("this year|올해(?!의)", 0), ("next year|내년", 1))

REWRITER = Role(
    "rewriter",
    "Rewrite the last question so that it can be understood alone: name what it refers to. "
    "If it starts a new subject, copy it. Keep its language.",
    (
        (
            "Q: Who painted Guernica?\nA: Pablo Picasso\nLast question: Where did he die?",
            "Where did Pablo Picasso die?",
        ),
        (
            "Q: How is tofu made?\nA: Tofu is made by curdling soy milk.\nLast question: What are the main varieties?",
            "What are the main varieties of tofu?",
        ),
        (
            "Q: When did the Titanic sink?\nA: 15 April 1912\nLast question: How do bees make honey?",
            "How do bees make honey?",
        ),
        (
            "Q: What is the population of Oslo?\nA: 717,710\nLast question: And Bergen?",
            "What is the population of Bergen?",
        ),
    ),
)
TRANSLATOR = Role(
    "translator",
    "Translate into English.",
    (("에펠탑은 언제 지어졌어?", "When was the Eiffel Tower built?"),),
)
ONE_LINE = Lines((r"[^\n]{1,240}",))


def stand_alone(inquiry: Inquiry) -> str:
    """The question as it is meant: "Where was she born?" becomes a question about her."""
    request, history = inquiry.question, inquiry.history
    # In "What is kefir and how is it made?", the second half points to the first.
    points_back = _POINTS_BACK.search(re.split(r"(?<=\w) and (?=wh|how)", request)[0])
    recent = [message for message in history if message.type in ("human", "ai")][-4:]
    self_contained = names(request) and len(keywords(request)) > 2 and not points_back
    if not recent or self_contained or len(request) > 200 or "http" in request:
        return request
    if _MEANS_TWO.search(request) and not names(request) and len(both := _subjects(history)[:2]) == 2:
        return _about_both(request, *reversed(both))
    if inquiry.can_write:
        # Of the turn before last, the question is enough.
        lines = [
            _line(message)
            for at, message in enumerate(recent, -len(recent))
            if at != -3 or message.type != "ai"
        ]
        prompt = "\n".join([*lines, f"Last question: {request}"])
        rewritten = inquiry.model.ask(REWRITER, prompt, ONE_LINE, max_tokens=250).text.strip()
        words, asked = set(terms(rewritten)), set(terms(request))
        faithful = len(words & asked) >= 0.6 * len(asked) and len(words - set(terms(prompt))) <= 1
        if faithful and (words - asked or names(request)):
            return rewritten
    subject = _last_subject(history) if points_back else ""
    return f"{request} ({subject})" if subject else request


def _line(message: BaseMessage) -> str:
    text = " ".join(without_marks(message.text).replace("**", "").split())
    return f"{'Q' if message.type == 'human' else 'A'}: {text[:140]}"


def _subjects(history: Sequence[BaseMessage]) -> list[str]:
    """What the last few answers cited, the latest first."""
    cited = [citation for message in history[-8:] for citation in citations_in(message)]
    return list(dict.fromkeys(c["title"] for c in reversed(cited) if not c.get("private")))


def _about_both(request: str, one: str, other: str) -> str:
    if which := _WHICH_OF.match(request):
        return f"{which[1]}{request[which.end() :].rstrip('? ')}, {one} or {other}?"
    both = f"{one} and {other}"
    return re.sub(
        r"\b(?:they|(both of them)|the two)\b",
        lambda found: both + " both" * bool(found[1]),
        request,
        count=1,
    )


def _last_subject(history: Sequence[BaseMessage]) -> str:
    for message in reversed(history):
        if subjects := _subjects([message]):
            return subjects[0]
        asked = message.type == "human" and not is_rewording(message.text)
        if asked and (found := keywords(message.text)[:6]):
            return " ".join(found)
    return ""


def in_english(inquiry: Inquiry, text: str) -> str:
    return inquiry.model.ask(TRANSLATOR, text, ONE_LINE, max_tokens=250).text.strip()


def with_years(inquiry: Inquiry) -> str:
    """No source knows when "last year" is, so the question gets the year itself."""
    question = inquiry.question
    for words, offset in _YEARS:
        pattern = rf"(?<!the )(?<!his )(?<!her )(?<!its )(?<!before )(?<!재)(?:{words})(?!s| of)"
        # With a capital, it is part of a title.
        if (found := re.search(pattern, question, re.IGNORECASE)) and "Year" not in found[0]:
            year = inquiry.run.now().year + offset
            inquiry.toolbox.guard.typed(str(year))
            inquiry.remarks.append(inquiry.sentence("took_to_mean", found[0], year))
            before, after = question[: found.start()], question[found.end() :]
            bare = after.startswith(("'s", "’s")) or before.endswith(
                ("since ", "for ", "of ", "from ", "than ", "in ")
            )
            question = (
                before
                + (f"{year}년" if not found[0].isascii() else f"{year}" if bare else f"in {year}")
                + after
            )
    return question
