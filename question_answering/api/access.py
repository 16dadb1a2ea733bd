"""Who may call, and whose history they get."""

from typing import Annotated

from fastapi import Depends, Header, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from question_answering.history.keys import same
from question_answering.history.records import KEY_OWNER, LOCAL_OWNER
from question_answering.runner import Runner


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
    if not (bearer and same(bearer.credentials, request.app.state.key)):
        message = "Send the server's key as 'Authorization: Bearer KEY'. `question-answering key` prints it."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    if x_user:
        return f"{KEY_OWNER}:{x_user}"
    return LOCAL_OWNER if runner.settings.personal else KEY_OWNER


Owner = Annotated[str, Depends(_owner)]
