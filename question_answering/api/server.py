"""Putting the API together, and listening."""

import ipaddress
import socket
from collections.abc import Callable
from contextlib import closing

import sqlalchemy as sa
import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from question_answering.agent import warm_up
from question_answering.api import asking, chat_completions, saved
from question_answering.api.replies import error_reply
from question_answering.choices import Choices, checked
from question_answering.errors import InputError, QAError
from question_answering.history.keys import api_key
from question_answering.history.library import largest_upload_mb
from question_answering.runner import Runner
from question_answering.settings import Settings

_MB = 2**20


def create_app(runner: Runner) -> FastAPI:
    app = FastAPIOffline(
        title="question-answering",
        summary="A research assistant that checks its citations.",
        redoc_url=None,
        max_body_size=2 * _MB,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=dict.fromkeys((QAError, HTTPException, RequestValidationError), error_reply),
    )
    settings = runner.settings
    app.state.runner, app.state.key = runner, api_key(settings)
    # JSON may spend 12 bytes on a character, and instructions may be as long as the question.
    app.include_router(asking.router, max_body_size=24 * settings.max_question_chars + 10_000)
    app.include_router(chat_completions.router)
    app.include_router(saved.conversations)
    app.include_router(saved.files, max_body_size=largest_upload_mb(settings) * _MB)

    @app.get("/health", tags=["server"])
    def health() -> dict[str, str]:
        """Needs no key. Answers 503 while the database cannot be reached."""
        runner.store.database.rows(sa.select(1))
        return {"status": "ok"}

    return app


def serve(
    settings: Settings, host: str, port: int, load: Callable[[], object], announce: Callable[[str], None]
) -> None:
    """The address, the settings and the database are all tried before `load` brings the model."""
    if not (settings.api_key or _is_loopback(host)):
        raise InputError(
            f"Your own history is served on this computer only. To serve others on {host}, "
            "set QA_API_KEY to a long random key."
        )
    tools = checked(Choices(), settings).tools
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None
    with listener, closing(Runner(settings)) as runner:
        app = create_app(runner)
        runner.llm = load()
        warm_up(runner.llm, tools or (), settings.strategy)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        announce(f"Listening on {address}. The API is described at {address}/docs.")
        announce("Send the key as 'Authorization: Bearer KEY'. `question-answering key` prints it.")
        # No access log: it would keep search words and file names after they are deleted.
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
        uvicorn.Server(config).run(sockets=[listener])


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
