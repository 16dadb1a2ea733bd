"""Replies in the model's own words: small talk, new writing, and work on the user's text. Nothing is looked up."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from question_answering.answers.answer import Answer, without_marks
from question_answering.asking import as_turns
from question_answering.evidence.verifying import figures_agree
from question_answering.evidence.words import named_terms, terms, tokens_in
from question_answering.messages import say
from question_answering.prompts.answers import EDITOR, REWORKER, chatter, reworking
from question_answering.request import OWN_TEXT, Request, Task
from question_answering.run import current_run

ROOM = 600  # tokens for a reply, beside those of a text that it rewrites


def chat(answer: Answer, request: Request, history: Sequence[BaseMessage]) -> None:
    run, task = current_run(), request.task
    if not run.model_writes(request.language):
        answer.status = "not_found"
        answer.paragraph(
            say("This model cannot write that language. Choose a multilingual one, such as Granite or Qwen3.")
        )
        return
    # Reading a long conversation takes many seconds, and only talk about it needs more than its last turn.
    recent = history if task is Task.CHAT else history[-2:]
    said = [(turn.type == "ai", turn.text.strip()) for turn in recent]
    turns = as_turns([*said, (False, request.message), (False, run.options.instructions)])
    role = EDITOR if task is Task.EDIT else chatter(request.language)
    if task is Task.REWORK and history:
        role, turns = REWORKER, [reworking(history[-1].text, request.message, run.options.instructions)]
    given, start, held = "\n".join(turns), len(answer.text), ""

    def show(piece: str, *, ended: bool = False) -> None:
        nonlocal held
        text = held + piece
        # A citation mark may arrive in pieces, and only a whole one can be dropped.
        tail = None if ended else re.search(r"\S? ?(?:\[\d*)?$", text)
        cut = tail.start() if tail and tail[0][:1] != "]" else len(text)
        held, is_verbatim = text[cut:], task in OWN_TEXT | {Task.REWORK} or answer.text.count("```") % 2
        answer.add(text[:cut] if is_verbatim else without_marks(text[:cut]))

    works_on_text = task in (Task.EDIT, Task.REWORK)
    room = ROOM + 2 * tokens_in(given) * works_on_text
    try:
        reply = run.model.ask(role, turns, max_tokens=room, on_text=show)
        show(" …" if reply.cut else "", ended=True)
    finally:  # after Stop too
        if _is_from_memory(answer.text[start:], given, task):
            answer.status = "unverified"
            answer.remarks.append(say("No source backs this: it comes from the model's memory."))
    if reply.cut:
        answer.cut_at_limit()
    if not answer.text.strip():
        answer.status = "not_found"
        answer.add(say("The model gave no reply. Try other words."))


def _is_from_memory(reply: str, given: str, task: Task) -> bool:
    """Any answer to a question is. Talk or a rewrite is, where it brings names or figures of its own."""
    if task in OWN_TEXT or not reply.strip():
        return False
    if task not in (Task.CHAT, Task.REWORK):
        return True
    prose = re.sub(r"(?m)^\W*\d+[.)] |```[\s\S]*?```", "", reply)
    known = set(terms(given))
    is_translated = (
        len(known.intersection(terms(prose))) < 0.3 * len(set(terms(prose))) and task is Task.REWORK
    )
    new_names = named_terms(prose) - known
    return not figures_agree(" ".join(re.findall(r"\S*\d\S*", prose)), given) or (
        len(new_names) > 1 and not is_translated
    )
