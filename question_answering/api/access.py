"""Who may call, and whose history they get."""

import ipaddress
import secrets
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Header, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from question_answering.history.records import KEY_OWNER, LOCAL_OWNER
from question_answering.runner import Runner


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


async def _runner(request: Request) -> Runner:
    return request.app.state.runner


TheRunner = Annotated[Runner, Depends(_runner)]


async def _owner(
    request: Request,
    runner: TheRunner,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    x_user: Annotated[
        str, Header(max_length=200, description="Keeps one user's history and files apart.")
    ] = "",
) -> str:
    if key := runner.settings.api_key:
        if not (
            bearer and secrets.compare_digest(bearer.credentials.encode(), key.get_secret_value().encode())
        ):
            message = "Send the server's key as 'Authorization: Bearer KEY'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    elif not _from_this_computer(request):
        raise HTTPException(403, "Without QA_API_KEY, this server answers only programs on its own computer.")
    if x_user:
        return f"{KEY_OWNER}:{x_user}"
    return LOCAL_OWNER if runner.settings.personal else KEY_OWNER


Owner = Annotated[str, Depends(_owner)]


def _from_this_computer(request: Request) -> bool:
    """Not from a web page, nor from a site whose name has been pointed at loopback."""
    own = f"http://{request.headers.get('host', '')}"
    try:
        named = urlsplit(own).hostname
    except ValueError:
        return False
    return (
        is_loopback(request.client and request.client.host)
        and is_loopback(named)
        and request.headers.get("origin", own) == own
        and request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    )
