"""From a server's name or address to LangChain's client for it."""

from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from question_answering.errors import ModelError
from question_answering.llm.server_errors import explain
from question_answering.settings import Settings


def connect(name: str, settings: Settings, context_tokens: int | None) -> BaseChatModel:
    """`name` is "ollama:NAME", or an OpenAI-compatible address that may end in "#MODEL"."""
    if name.lower().startswith("ollama:"):
        return _ollama(name.partition(":")[2], context_tokens or settings.context_tokens)
    if "context_tokens" in settings.model_fields_set:
        context_tokens = context_tokens or settings.context_tokens
    return _openai_compatible(name, settings, context_tokens)


def _ollama(model: str, context_tokens: int) -> BaseChatModel:
    if not model:
        raise ModelError(
            "Name the Ollama model too, as in ollama:qwen3:4b-instruct. `ollama list` shows yours."
        )
    from langchain_ollama import ChatOllama

    return ChatOllama(model=model, num_ctx=context_tokens, reasoning=False, client_kwargs={"timeout": 600})


def _openai_compatible(name: str, settings: Settings, context_tokens: int | None) -> BaseChatModel:
    address, _, model = name.partition("#")
    try:
        parts = urlsplit(address)
        usable = parts.hostname and parts.port != 0 and not (parts.username or parts.query)
    except ValueError:
        usable = False
    if not usable:
        raise ModelError(
            "A server's address must look like http://localhost:8080/v1. A key goes in QA_MODEL_API_KEY."
        )
    import openai
    from langchain_openai import ChatOpenAI

    llm = ChatOpenAI(
        base_url=address if parts.path.strip("/") else f"{address.rstrip('/')}/v1",
        # Never left out: the client would then send OPENAI_API_KEY to this address.
        api_key=settings.model_api_key or "no-key",  # type: ignore[arg-type]
        model=model,
        profile={"max_input_tokens": context_tokens} if context_tokens else None,
        use_responses_api=False,
        timeout=600,
        max_retries=1,
    )
    if not model:
        try:
            served = [entry.id for entry in llm.root_client.models.list(timeout=10).data or []]
        except (openai.OpenAIError, AttributeError, ValueError) as error:  # or it was no list of models
            raise explain(error, llm) from None
        if len(served) != 1:
            listed = ", ".join(served[:10]) or "none"
            raise ModelError(f"Name the model too, as in {address}#NAME. The server lists: {listed}.")
        llm.model_name = served[0]
    return llm
