"""How each kind of LangChain model is asked for a reply of a given shape."""

import json
import re
import sys
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.language_models import BaseLLM

from question_answering.asking import Json, Lines, OneOf, Shape, literal
from question_answering.llm import gbnf
from question_answering.llm.backend import Request


@dataclass(slots=True)
class Dialect:
    """Any chat model: it is told the shape in words."""

    llm: Any
    context_tokens: int | None = None  # where the model tells it
    refused: set[str] = field(default_factory=set)  # options that the server has rejected by name
    constrains = False
    continues = False  # goes on from a reply that we began
    parts_thought = False  # sends a thought apart from the reply, however the template opened it

    @property
    def first_speed(self) -> float | None:
        """Tokens read a second, until that is measured. What may run on a laptop is taken to be slow."""
        return 50 if self.in_process or isinstance(self, LlamaServer | Ollama) else None

    def options(self, request: Request) -> dict[str, Any]:
        """Keywords for `llm.stream`. They enforce the request's shape, if it has one."""
        return {}

    def prompt(self, request: Request) -> Any:
        begun = [{"role": "assistant", "content": request.lead}] if request.lead else []
        return request.messages() + begun

    def wrap(self, text: str, shape: Shape) -> str:
        """A reply as the constraint makes the model write it."""
        return text

    def unwrap(self, text: str, shape: Shape) -> str:
        return text

    def count(self, text: str) -> int | None:
        """Tokens, where the model's own tokenizer is at hand."""
        tokenize = getattr(getattr(self.llm, "client", None), "tokenize", None)
        return len(tokenize(text.encode())) if tokenize and self.in_process else None

    @property
    def in_process(self) -> bool:
        return hasattr(self.llm, "model_path") or hasattr(self.llm, "pipeline")


class Completion(Dialect):
    """A model that continues plain text."""

    continues = True
    SPEAKERS = {"system": "", "user": "User: ", "assistant": "Assistant: "}  # noqa: RUF012

    def options(self, request: Request) -> dict[str, Any]:
        stop = {} if getattr(self.llm, "stop", None) else {"stop": ["\nUser:", "\nAssistant:"]}
        return stop | (_sampling(request, "max_tokens") if hasattr(self.llm, "model_path") else {})

    def prompt(self, request: Request) -> str:
        turns = [self.SPEAKERS[message["role"]] + message["content"] for message in request.messages()]
        return "\n\n".join([*turns, f"Assistant: {request.lead}".rstrip(" ")])


class OpenAICompatible(Dialect):
    """A JSON schema, whose root must be an object."""

    constrains = True

    def options(self, request: Request) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the older name, and many other servers ignore the newer one.
        newer = "max_tokens" in self.refused or self.llm.root_client.base_url.host == "api.openai.com"
        body = _sampling(request, "max_completion_tokens" if newer else "max_tokens") | self._extras(request)
        body |= {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
        body = {name: value for name, value in body.items() if name not in self.refused}
        # In the body, since LangChain's own `response_format` raises when a reply is cut off.
        return {
            "extra_body": (self.llm.extra_body or {}) | body,
            "stream_usage": "stream_options" not in self.refused,
        }

    def _extras(self, request: Request) -> dict[str, Any]:
        if request.shape is None:
            return {}
        if isinstance(request.shape, Json):
            schema, strict = dict(request.shape.schema), False  # strict mode forbids optional arguments
        else:
            fields = self._fields(request.shape)
            required = list(fields)[: getattr(request.shape, "required", 1)]
            schema = {
                "type": "object",
                "properties": fields,
                "required": required,
                "additionalProperties": False,
            }
            strict = len(required) == len(fields)
        named = {"name": "reply", "schema": schema, "strict": strict}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def _fields(self, shape: OneOf | Lines) -> dict[str, Any]:
        if isinstance(shape, OneOf):
            return {"reply": {"type": "string", "enum": list(shape.options)}}
        patterns = [f"^({gbnf.line_pattern(pattern)})$" for pattern in shape.patterns]
        return {f"line{n}": {"type": "string", "pattern": pattern} for n, pattern in enumerate(patterns, 1)}

    def wrap(self, text: str, shape: Shape) -> str:
        if isinstance(shape, Json):
            return text
        lines = {f"line{n}": line for n, line in enumerate(text.split("\n"), 1)}
        return json.dumps({"reply": text} if isinstance(shape, OneOf) else lines, ensure_ascii=False)

    def unwrap(self, text: str, shape: Shape) -> str:
        try:
            return text if isinstance(shape, Json) else "\n".join(json.loads(text, strict=False).values())
        except (ValueError, TypeError, AttributeError):  # the server ignored the schema
            return text


class LlamaServer(OpenAICompatible):
    """llama.cpp's server takes a grammar, so the model writes just what it would in this process."""

    continues = True
    parts_thought = True

    def _extras(self, request: Request) -> dict[str, Any]:
        if isinstance(request.shape, OneOf | Lines):
            return {"grammar": gbnf.grammar(request.shape)}
        return super()._extras(request)

    def wrap(self, text: str, shape: Shape) -> str:
        return text

    def unwrap(self, text: str, shape: Shape) -> str:
        return text

    def count(self, text: str) -> int | None:
        return len(_beside_v1(self.llm, "tokenize", {"content": text}).get("tokens", ())) or None


class Ollama(Dialect):
    """A JSON schema, whose root may be a string: the reply only gains a pair of quotes."""

    constrains = True
    continues = False  # whether it does depends on the model's template

    def options(self, request: Request) -> dict[str, Any]:
        own = ("num_ctx", "num_gpu", "num_thread", "seed", "stop")  # `options` replaces the model's own
        options = {name: value for name in own if (value := getattr(self.llm, name)) is not None}
        # The penalty is on by default, and punishes copying from the evidence.
        options |= _sampling(request, "num_predict") | {"repeat_penalty": self.llm.repeat_penalty or 1.0}
        return {"options": options, "reasoning": False, "format": self._schema(request.shape)}

    def _schema(self, shape: Shape | None) -> dict[str, Any] | None:
        if isinstance(shape, OneOf):
            return {"type": "string", "enum": list(shape.options)}
        if isinstance(shape, Lines):
            return {"type": "string", "pattern": f"^{gbnf.whole_pattern(shape)}$"}
        return dict(shape.schema) if shape else None

    def wrap(self, text: str, shape: Shape) -> str:
        if isinstance(shape, Lines):
            return f'"{text}"'  # Ollama applies a pattern to the text as it stands, with no escapes
        return json.dumps(text, ensure_ascii=False) if isinstance(shape, OneOf) else text

    def unwrap(self, text: str, shape: Shape) -> str:
        if isinstance(shape, OneOf):
            return next((option for option in shape.options if self.wrap(option, shape) == text), text)
        return re.sub(r'(?s)^"(.*)"$', r"\1", text)


def dialect_of(llm: Any) -> Dialect:
    if isinstance(llm, BaseLLM):
        return Completion(llm, getattr(llm, "n_ctx", None))
    if _is(llm, "langchain_ollama", "ChatOllama"):
        return Ollama(llm, llm.num_ctx)
    stated = (getattr(llm, "profile", None) or {}).get("max_input_tokens")
    if not _is(llm, "langchain_openai.chat_models.base", "BaseChatOpenAI") or llm.use_responses_api:
        return Dialect(llm, getattr(llm, "n_ctx", stated))
    listed = _beside_v1(llm, "v1/models").get("data") or [{}]
    served = next((model for model in listed if model.get("id") == llm.model_name), listed[0])
    if served.get("owned_by") == "llamacpp":
        dialect: Dialect = LlamaServer(llm)
        limit = _beside_v1(llm, "props").get("default_generation_settings", {}).get("n_ctx")
    else:
        dialect, limit = OpenAICompatible(llm), served.get("max_model_len")
    dialect.context_tokens = min(filter(None, (stated, limit)), default=None)
    return dialect


def with_lead_inside(request: Request) -> Request:
    """A constraint covers the whole reply, so the lead becomes a part of the shape."""
    shape, lead = request.shape, request.lead
    if isinstance(shape, OneOf):
        shape = OneOf(tuple(lead + option for option in shape.options))
    elif isinstance(shape, Lines) and lead:
        *lines, last = map(literal, lead.split("\n"))
        patterns = (*lines, f"{last}({shape.patterns[0]})", *shape.patterns[1:])
        shape = Lines(patterns, shape.required + len(lines))
    return replace(request, shape=shape, lead="")


def _sampling(request: Request, limit_name: str) -> dict[str, Any]:
    return {"temperature": request.temperature, "top_p": request.top_p, limit_name: request.max_tokens}


def _is(llm: Any, module: str, name: str) -> bool:
    """`isinstance`, without importing a client that nobody uses."""
    return module in sys.modules and isinstance(llm, getattr(sys.modules[module], name))


def _beside_v1(llm: Any, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    """What a server says of itself. Many say nothing, and an outage is reported by the real request."""
    import openai

    client = llm.root_client.with_options(timeout=3, max_retries=0)
    root = str(client.base_url).rstrip("/")
    if not root.endswith("/v1"):
        return {}
    url = root.removesuffix("v1") + path
    try:
        reply = client.post(url, cast_to=object, body=body) if body else client.get(url, cast_to=object)
    except (openai.OpenAIError, ValueError):
        return {}
    return reply if isinstance(reply, dict) else {}
