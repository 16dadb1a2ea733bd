"""The one scripted model. It tests control flow; only a real model shows that a prompt works."""

import time
from collections.abc import Callable

from langchain_core.language_models import BaseChatModel
from pydantic import Field

from question_answering.errors import MalformedReply
from question_answering.llm.backend import Request


class ScriptedModel(BaseChatModel):
    """Replies by role: `ScriptedModel(script={"router": "wikipedia", "reader": ["unknown", "Porto"]})`.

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
        assert request.role.name in self.model.script, f"no script for the role {request.role.name!r}"
        reply = self.model.script[request.role.name]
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
