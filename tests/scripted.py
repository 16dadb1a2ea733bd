"""The one scripted model. It tests control flow; only a real model shows that a prompt works."""

import re
import time
from collections.abc import Callable

from langchain_core.language_models import BaseChatModel
from pydantic import Field

from question_answering.errors import MalformedReply
from question_answering.evidence.passages import sentences
from question_answering.llm.backend import Request

# What a test need not script, unless it is about that.
USUAL = {
    "understander": "fact",
    "confidant": "public",
    "rewriter": lambda request: request.turns[-1].rpartition("Last message: ")[2].splitlines()[0][:280],
    "recaller": lambda request: "\n".join(
        [
            f"Question: {request.turns[-1][:200]}",
            f"Article: {re.sub('[(,]', '', request.turns[-1])[:50]}",
            "Gist: It is not known.",
        ][: len(request.shape.patterns)]
    ),
    "usher": "assistant",
    "spotter": "unknown",
    "judge": "true",
}


def finishes(value, sentence=None):
    """What ReAct's model says to end with this answer."""
    return f"Finding: {sentence or f'It is {value}.'}\nAction: finish[{value}]"


def acts(action, thought="More is needed."):
    return f"Finding: {thought}\nAction: {action}"


def reads(value, sentence=None):
    return f"{sentence or f'It is {value}.'}\nAnswer: {value}"


def if_shown(*values, reply=finishes):
    """A model that gives the first of these answers that stands in what it was last shown."""
    return lambda request: reply(next((value for value in values if value in request.turns[-1]), "unknown"))


def if_quoted(*values, reply=finishes):
    """Like `if_shown`, but it also copies the sentence that holds the answer, which plainly backs it."""

    def answer(request):
        notes = re.split(r"\n(?:Question|Request): ", request.turns[-1])[0]
        said = [sentence for line in notes.split("\n") for sentence in sentences(line)]
        held = ((value, text) for value in values for text in said if value in text)
        value, text = next(held, ("unknown", ""))
        return reply(value, text[max(text.find(value) - 200, 0) :][:300].strip())

    return answer


class ScriptedModel(BaseChatModel):
    """Replies by role: `ScriptedModel(script={"router": "wikipedia", "next": [acts(...), finishes("Porto")]})`.

    A list is used up in order and its last entry repeats. A function gets the `Request`.
    """

    script: dict[str, str | list[str] | Callable[[Request], str]] = Field(default_factory=dict)
    seconds_per_word: float = 0.0
    context_tokens: int = 4096
    read_speed: float | None = None
    languages: tuple[str, ...] | None = None
    requests: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, *args, **kwargs):
        raise AssertionError("The agent reaches this model through `backend`.")

    @property
    def backend(self):
        return _Backend(self)

    def prompts(self, role):
        return [request.turns[-1] for request in self.requests if request.role.name == role]


class _Backend:
    def __init__(self, model):
        self.model = model
        self.context_tokens = model.context_tokens
        self.read_speed = model.read_speed
        self.languages = model.languages

    def stream(self, request, tally):
        turn = len(self.model.prompts(request.role.name))
        self.model.requests.append(request)
        name, script = request.role.name, self.model.script
        assert name in script or name in USUAL, f"no script for the role {name!r}"
        reply = script[name] if name in script else USUAL[name]
        if isinstance(reply, list):
            reply = reply[min(turn, len(reply) - 1)]
        elif callable(reply):
            reply = reply(request)
        if request.shape and not request.shape.accepts(reply):
            raise MalformedReply(f"{reply!r} is not a reply that the {request.role.name} may give.")
        tally.prompt = "\n".join(message["content"] for message in request.messages())
        tally.tokens_read = len(" ".join(request.turns).split())
        for index, word in enumerate(reply.split(" ")):
            time.sleep(self.model.seconds_per_word)
            if request.interrupted():
                return
            tally.tokens_written += 1
            yield f" {word}" if index else word
