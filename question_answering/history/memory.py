"""What the model remembers of a conversation."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal, get_args

from question_answering.asking import Model, Role
from question_answering.errors import InputError
from question_answering.history.records import Exchange, Summary

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

    from question_answering.history.store import Store

Kind = Literal["summary-and-recent", "recent", "summary", "all"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_BYTES_PER_TOKEN = 3  # a cautious guess; the engine fits each prompt exactly
_BATCH = 4  # turns added to the summary at a time, and the most that wait for it in the memory

SUMMARISER = Role(
    "summariser",
    "Update the notes on a conversation. Keep names, numbers and what the user said about themselves. "
    "Add nothing. Write at most five short sentences.",
    examples=(
        (
            "Notes: The user is a nurse in Lyon.\nUser: Who built the Suez Canal?\n"
            "Assistant: A company led by Ferdinand de Lesseps built it.",
            "The user is a nurse in Lyon. Ferdinand de Lesseps's company built the Suez Canal.",
        ),
    ),
)


@dataclass(frozen=True, slots=True)
class Memory:
    kind: Kind = "summary-and-recent"
    turns: int = 4  # how many count as recent

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"There is no memory called {self.kind!r}. Choose from: {', '.join(KINDS)}.")
        if not 1 <= self.turns <= 1000:
            raise InputError("The memory must keep at least one recent turn, and at most 1,000.")

    @property
    def summarises(self) -> bool:
        return self.kind.startswith("summary")

    @property
    def verbatim(self) -> int:
        return 0 if self.kind == "summary" else self.turns


def chat_history(
    store: "Store",
    owner: str,
    conversation_id: str,
    memory: Memory,
    context_tokens: int,
    before: int | None = None,
) -> list["BaseMessage"]:
    """Never waits for a summary: turns that it does not cover yet are given as they are.

    With `before`, it is the history as it was at that turn.
    """
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

    summary = store.summary(owner, conversation_id) if memory.summarises else Summary()
    if before and summary.through >= before:  # it tells of later turns
        summary = Summary()
    room = context_tokens * _BYTES_PER_TOKEN - len(summary.text.encode())
    kept: list[Exchange] = []
    messages: list[BaseMessage] = []
    for exchange in store.exchanges(owner, conversation_id, before=before, newest_first=True):
        room -= len((exchange.question + exchange.result["output"]).encode(errors="replace"))
        unsummarised = memory.summarises and exchange.id > summary.through
        most = memory.verbatim + (_BATCH if unsummarised else 0)
        if (kept and room < 0) or (memory.kind != "all" and len(kept) >= most):
            if memory.summarises:  # code keeps the opening, which a rolling summary would wear away
                first = next(store.exchanges(owner, conversation_id), exchange).question
                messages.append(
                    SystemMessage(f"The user's first question: {_clip(first)}\n{summary.text}".strip())
                )
            break
        kept.append(exchange)
    for exchange in reversed(kept):
        sources = {"sources": exchange.result["sources"]}
        messages += [
            HumanMessage(exchange.question),
            AIMessage(exchange.result["output"], additional_kwargs=sources),
        ]
    return messages


def update_summary(store: "Store", owner: str, conversation_id: str, memory: Memory, model: Model) -> None:
    """Take in all but the recent turns, saving after every few, so that a stop wastes little."""
    while True:
        summary = store.summary(owner, conversation_id)
        later = store.exchanges(owner, conversation_id, after=summary.through)
        batch = list(islice(later, _BATCH + memory.verbatim))[: -memory.verbatim or None]
        if not batch:
            return
        lines = [f"Notes: {summary.text or 'None yet.'}"]
        for exchange in batch:
            lines += [f"User: {_clip(exchange.question)}", f"Assistant: {_clip(exchange.result['output'])}"]
        text = model.ask(SUMMARISER, "\n".join(lines), max_tokens=160).text.strip()
        store.save_summary(owner, conversation_id, Summary(text or summary.text, batch[-1].id))


def _clip(text: str) -> str:
    return " ".join(text.split())[:400]
