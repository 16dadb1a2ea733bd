"""Requests that need no research: small talk, rewording, and questions about the conversation itself."""

import re
from collections.abc import Sequence
from itertools import chain

from langchain_core.messages import BaseMessage

from question_answering.asking import Role, as_turns
from question_answering.events import Citation
from question_answering.evidence.bibtex import bibtex
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.passages import passages_of, sentences
from question_answering.evidence.support import find_support
from question_answering.strategies.answer import Answer, citations_in, source_of, without_marks
from question_answering.strategies.editing import NAMES_A_FILE, brings_text, is_rewording
from question_answering.strategies.inquiry import Inquiry

CHAT = Role("chat", "You are a research assistant. Be brief, and do exactly what is asked.")

_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|good (?:morning|afternoon|evening|night)|thanks?|thank you|thx|ok(?:ay)?|bye|great|cool|nice|"
    r"there|a lot|so much|tell me a joke|안녕(?:하세요)?|고마워요?|고맙습니다|감사(?:합니다|해요)?|[ㅎㅋ])\W*+)++"
    r"|(?:thanks|thank you|고마워요?|고맙습니다|감사합니다)[,.!] (?:that |it |you |this |도움|덕분)[^?]{0,30}",
    re.IGNORECASE,
)
_ABOUT_CHAT = re.compile(
    r"\b(?:did|have) (?:i|we(?! tell)|you) (?:just )?(?:ask|say|said|tell|told|talk|discuss|mention)"
    r"|\bmy (?:first|last|previous) (?:question|message)|\bwhat(?:'s| is| was) my (?:name|code)"
    r"|^remember(?: that| this| my|:)(?!.*\?)|^my (?:\w+ ){1,2}is \w+\.?$|(?:내가|제가) .{0,20}(?:물어봤|물었|질문했|말했)",
    re.IGNORECASE,
)
_ABOUT_ALL = re.compile(r"(?i)\b(?:conversation|chat|so far|all|everything|answers)\b|대화|지금까지")
_ORDINALS = ("first|첫", "second|두", "third|세", "fourth|네", "fifth|다섯")


def reply_directly(inquiry: Inquiry) -> bool:
    """Answer here what plainly needs no tool. Returns whether that was so."""
    request = inquiry.question
    about_chat = _ABOUT_CHAT.search(request) and not NAMES_A_FILE.search(request)
    if _asks_bibtex(request) and any(map(citations_in, inquiry.history)):
        inquiry.answer.paragraph(f"```bibtex\n{bibtex(_works_meant(request, inquiry.history))}\n```")
    elif _SMALL_TALK.fullmatch(request) and not inquiry.can_write:
        inquiry.answer.paragraph(inquiry.sentence("hello"))
    elif _SMALL_TALK.fullmatch(request) or about_chat or is_rewording(request):
        chat(inquiry, request)
        if is_rewording(request) and not brings_text(request) and inquiry.history:
            _cite_again(inquiry.answer, citations_in(inquiry.history[-1]))
    else:
        return False
    return True


def _asks_bibtex(request: str) -> bool:
    """For what was cited, and not for a work that it names, or about the format."""
    other = r"^(?i:what(?:'s| is) bibtex|how (?:do|to|does))|\b(?:for|of) [\"“]?[A-Z]"
    return "bibtex" in request.lower() and not re.search(other, request)


def _cite_again(answer: Answer, citations: Sequence[Citation]) -> None:
    """A shorter answer keeps the quotes of the longer one, if they back every sentence of it."""
    quotes = [passage for citation in citations for passage in passages_of(source_of(citation))]
    support = [find_support(sentence, quotes) for sentence in sentences(answer.text)]
    if all(support):
        answer.add(answer.backed("", dict.fromkeys(chain(*support))))


def _works_meant(request: str, history: Sequence[BaseMessage]) -> list[Citation]:
    latest = next(citations for message in reversed(history) if (citations := citations_in(message)))
    works = list({(citation["title"], citation["url"]): citation for citation in latest}.values())
    named = {
        at
        for at, words in enumerate(_ORDINALS)
        if re.search(rf"\b(?:{words})(?: ?번째|\b(?<=[a-z]))", request.lower())
    }
    if first := re.search(r"\bfirst (\w+)", request.lower()):
        named |= {at for number in find_numbers(first[1]) for at in range(len(works)) if at < number.value}
    leaves_out = bool(re.search(r"without|except|skip|drop|leave out|\bnot\b|빼|제외", request.lower()))
    return [work for at, work in enumerate(works) if not named or (at in named) != leaves_out]


def chat(inquiry: Inquiry, request: str, max_tokens: int = 500) -> None:
    """The model's own words, streamed. Nothing was looked up, so nothing is cited."""
    answer = inquiry.answer
    inquiry.release_reserve()
    if not inquiry.can_write:
        answer.status = "not_found"
        answer.paragraph(inquiry.sentence("cannot_write"))
        return
    # Reading a long conversation takes many seconds, and these need only its last turn.
    is_local = _SMALL_TALK.fullmatch(request) or (is_rewording(request) and not _ABOUT_ALL.search(request))
    history = inquiry.history[-2:] if is_local else inquiry.history
    said = [(message.type == "ai", without_marks(message.text).strip()) for message in history]
    turns = as_turns([*said, (False, request), (False, inquiry.run.options.instructions)])
    held = ""

    def show(piece: str, *, ended: bool = False) -> None:
        nonlocal held
        text = held + piece
        # A citation mark may arrive in pieces, and only a whole one can be dropped.
        tail = None if ended else re.search(r"\S? ?(?:\[\d*)?$", text)
        cut = tail.start() if tail and tail[0][:1] != "]" else len(text)
        held = text[cut:]
        answer.add(text[:cut] if answer.text.count("```") % 2 else without_marks(text[:cut]))

    reply = inquiry.model.ask(CHAT, turns, max_tokens=max_tokens, on_text=show)
    show(" …" if reply.cut else "", ended=True)
    if not answer.text.strip():
        answer.status = "not_found"
        answer.add(inquiry.sentence("no_reply"))
