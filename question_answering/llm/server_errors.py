"""What a model's client raised, said with its remedy and without any key."""

import re
from typing import Any

from pydantic import SecretStr

from question_answering.errors import ModelError


def status_of(error: BaseException) -> int | None:
    return getattr(error, "status_code", None)


def address_of(llm: Any) -> str | None:
    return getattr(llm, "openai_api_base", None) or getattr(llm, "base_url", None)


def explain(error: BaseException, llm: Any) -> ModelError:
    address = address_of(llm)
    server = f"model server at {address}" if address else "model"
    is_ollama = type(llm).__name__ == "ChatOllama"
    status, detail = status_of(error), " ".join(str(error).split())
    if status in (401, 403):  # such replies often quote part of the key
        text = f"The {server} refused the key (HTTP {status}). Set QA_MODEL_API_KEY to one that it accepts."
    elif is_connection_failure(error) and is_ollama:
        text = "Ollama cannot be reached. Start it with `ollama serve`, or set OLLAMA_HOST to its address."
    elif is_connection_failure(error):
        text = f"The {server} cannot be reached. Start it, or correct the address in QA_MODEL."
    elif status == 404 and is_ollama:
        text = f"Ollama has no model named {llm.model}. Fetch it with `ollama pull {llm.model}`."
    elif status == 404:
        text = f"The {server} has no such model or path. Its address usually ends in /v1, or in /v1#MODEL."
    elif status in (429, 503):
        text = f"The {server} is busy, over its quota or still loading (HTTP {status}). Try again shortly."
    else:
        text = f"The {server} failed. Check its log, or choose another model. It said: {detail}"
    for _, value in llm:
        if isinstance(value, SecretStr) and value:
            text = text.replace(value.get_secret_value(), "***")
    return ModelError(re.sub(r"(?<=://)[^/\s]*@|(?<=key=)[^&\s]+", "***", text)[:500])


def is_connection_failure(error: BaseException) -> bool:
    names = {kind.__name__ for kind in type(error).__mro__}
    return bool(names & {"ConnectionError", "TransportError", "APIConnectionError"})  # of any HTTP client
