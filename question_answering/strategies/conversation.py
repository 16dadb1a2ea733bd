"""Requests that lean on the conversation, or need no research at all."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from question_answering.asking import Lines, Role
from question_answering.events import Citation
from question_answering.evidence.bibtex import bibtex
from question_answering.evidence.words import keywords, names, terms
from question_answering.strategies.answer import without_marks
from question_answering.strategies.inquiry import Inquiry

_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|good (?:morning|afternoon|evening|night)|thanks?|thank you|thx|ok(?:ay)?|bye|great|cool|nice|"
    r"there|a lot|so much|tell me a joke|안녕\w*|고마\w+|감사\w*|ㅎ+|ㅋ+)\W*)+",
    re.IGNORECASE,
)
# The text to be reworked may be unpublished, so these never reach a tool.
_REWORK = re.compile(
    r"^(?:please |(?:can|could) you (?:please )?)?(?:translate|rewrite|rephrase|reword|proofread|paraphrase|shorten|polish|"
    r"simplify|(?:fix|correct|improve) (?:the |my )?(?:grammar|spelling|wording|this)|(?:make|put|say) (?:that|this|it)\b|"
    r"summari[sz]e (?:that|it|our|your)\b|how do you say)"
    r"|^(?:shorter|simpler)\b|번역해|[어글체]로 (?:바꿔|옮겨|써)|다듬어|교정해|더 (?:짧게|쉽게)",
    re.IGNORECASE,
)
_ABOUT_CHAT = re.compile(
    r"\b(?:did|have) (?:i|we|you) (?:just )?(?:ask|say|said|tell|told|talk|discuss|mention)|\bmy (?:first|last|previous) "
    r"(?:question|message)|\bwhat(?:'s| is| was) my (?:name|code)|^remember\b|^my .{1,30} is [^?]*$"
    r"|(?:내가|제가).*(?:물어|물었|질문|말했)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:he|she|it|they|him|her|them|his|hers|its|their|this|that|these|those|there|else|other)\b"
    r"|^(?:and|what about|how about)\b"
    r"|(?:^|\s)(?:그|그녀|그것|거기|그럼|방금|이것)",
    re.IGNORECASE,
)
_ORDINALS = ("first|첫", "second|두", "third|세", "fourth|네", "fifth|다섯")

CHAT = Role("chat", "You are a research assistant. Be brief, and do exactly what is asked.")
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
    "Translate the question into English.",
    (("에펠탑은 언제 지어졌어?", "When was the Eiffel Tower built?"),),
)
ONE_LINE = Lines((r"[^\n]{1,240}",))


def citations_in(message: BaseMessage) -> list[Citation]:
    return message.additional_kwargs.get("sources") or []


def reply_directly(inquiry: Inquiry) -> bool:
    """Answer here what plainly needs no tool. Returns whether that was so."""
    request = inquiry.question
    if re.search("bibtex", request, re.IGNORECASE) and any(map(citations_in, inquiry.history)):
        inquiry.answer.paragraph(f"```bibtex\n{bibtex(_works_meant(request, inquiry.history))}\n```")
    elif _SMALL_TALK.fullmatch(request) and not inquiry.can_write:
        inquiry.answer.paragraph(inquiry.sentence("hello"))
    elif (
        _SMALL_TALK.fullmatch(request)
        or _ABOUT_CHAT.search(request)
        or (_REWORK.search(request) and "http" not in request)
    ):
        chat(inquiry, request)
    else:
        return False
    return True


def _works_meant(request: str, history: Sequence[BaseMessage]) -> list[Citation]:
    latest = next(citations for message in reversed(history) if (citations := citations_in(message)))
    works = list({(citation["title"], citation["url"]): citation for citation in latest}.values())
    named = {
        at
        for at, words in enumerate(_ORDINALS)
        if re.search(rf"\b(?:{words})(?: ?번째|\b(?<=[a-z]))", request.lower())
    }
    leaves_out = bool(re.search(r"without|except|skip|drop|leave out|\bnot\b|빼|제외", request.lower()))
    return [work for at, work in enumerate(works) if not named or (at in named) != leaves_out]


def chat(inquiry: Inquiry, request: str, max_tokens: int = 500) -> None:
    """The model's own words, streamed. Nothing was looked up, so nothing is cited."""
    answer = inquiry.answer
    if not inquiry.can_write:
        answer.status = "not_found"
        answer.paragraph(inquiry.sentence("cannot_write"))
        return
    turns = [""]
    for message in inquiry.history:
        if (message.type == "ai") == (len(turns) % 2 == 1):
            turns.append("")
        turns[-1] = f"{turns[-1]}\n{without_marks(message.text)}".strip()
    last = "\n".join(
        [turns.pop() if len(turns) % 2 else "", request, inquiry.run.options.instructions]
    ).strip()
    held = ""

    def show(piece: str) -> None:
        nonlocal held
        text = held + piece
        # A citation mark may arrive in pieces, and only a whole one can be dropped.
        tail = re.search(r" ?(?:\[[\d, ]*)?$", text)
        cut = tail.start() if tail else len(text)
        held = text[cut:]
        answer.add(
            re.sub(r" \[\d+(?:, ?\d+)*\](?:\[\d+\])*", "", text[:cut])
            if answer.text.count("```") % 2 == 0
            else text[:cut]
        )

    if inquiry.model.ask(CHAT, [*turns, last], max_tokens=max_tokens, on_text=show).cut:
        answer.add(" …")


def stand_alone(inquiry: Inquiry) -> str:
    """The question as it is meant: "Where was she born?" becomes a question about her."""
    request = inquiry.question
    recent = [message for message in inquiry.history if message.type in ("human", "ai")][-4:]
    self_contained = names(request) and len(keywords(request)) > 2 and not _POINTS_BACK.search(request)
    if not recent or self_contained or len(request) > 200 or "http" in request:
        return request
    lines = [
        f"{'Q' if m.type == 'human' else 'A'}: {' '.join(without_marks(m.text).replace('**', '').split())[:160]}"
        for m in recent
    ]
    if inquiry.can_write:
        prompt = "\n".join([*lines, f"Last question: {request}"])
        rewritten = inquiry.model.ask(REWRITER, prompt, ONE_LINE, max_tokens=250).text.strip()
        words, asked = set(terms(rewritten)), set(terms(request))
        faithful = len(words & asked) >= 0.6 * len(asked) and len(words - set(terms(prompt))) <= 1
        if words and faithful and (words > asked or not _POINTS_BACK.search(request) or words - asked):
            return rewritten
    subject = _last_subject(inquiry.history) if _POINTS_BACK.search(request) else ""
    return f"{request} ({subject})" if subject else request


def _last_subject(history: Sequence[BaseMessage]) -> str:
    for message in reversed(history):
        if cited := citations_in(message):
            return cited[-1]["title"]
        if message.type == "human" and (found := names(message.text) or keywords(message.text)[:3]):
            return " ".join(found)
    return ""


def in_english(inquiry: Inquiry) -> str:
    if inquiry.language == "en" or not inquiry.can_write or len(inquiry.question) > 300:
        return ""
    return inquiry.model.ask(TRANSLATOR, inquiry.question, ONE_LINE, max_tokens=250).text.strip()


def with_years(inquiry: Inquiry) -> str:
    """No source knows when "last year" is, so the question gets the year itself."""
    question = inquiry.question
    for words, offset in (("last year|작년|지난해", -1), ("this year|올해", 0), ("next year|내년", 1)):
        if found := re.search(
            rf"(?<!the )(?<!his )(?<!her )(?<!its )(?<!재)(?:{words})(?!s|'s| of)", question, re.IGNORECASE
        ):
            year = inquiry.run.now().year + offset
            inquiry.remarks.append(inquiry.sentence("took_to_mean", found[0], year))
            question = question.replace(found[0], f"in {year}" if found[0].isascii() else f"{year}년")
    return question
