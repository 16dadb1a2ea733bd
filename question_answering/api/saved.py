"""The caller's conversations and files."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from question_answering.api.access import Owner, TheRunner
from question_answering.history.export import FORMATS, MAX_IMPORT_MB, import_json
from question_answering.history.records import Conversation, File, Turn

conversations = APIRouter(prefix="/conversations", tags=["conversations"])
files = APIRouter(prefix="/files", tags=["files"])

_RAW_BODY = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


class Opened(BaseModel):
    id: str
    title: str
    turns: list[Turn]


@conversations.get("")
def list_conversations(
    owner: Owner,
    runner: TheRunner,
    search: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> list[Conversation]:
    return runner.store.conversations(owner, search, limit, offset)


@conversations.post("/import", status_code=201, max_body_size=MAX_IMPORT_MB * 2**20, openapi_extra=_RAW_BODY)
async def import_conversation(request: Request, owner: Owner, runner: TheRunner) -> Conversation:
    """The body is a JSON export."""
    return await run_in_threadpool(import_json, runner.store, owner, await request.body())


@conversations.get("/{conversation_id}")
def open_conversation(conversation_id: str, owner: Owner, runner: TheRunner) -> Opened:
    title = runner.store.conversation(owner, conversation_id).title
    return Opened(id=conversation_id, title=title, turns=runner.store.turns(owner, conversation_id))


@conversations.patch("/{conversation_id}")
def rename(
    conversation_id: str, title: Annotated[str, Body(embed=True)], owner: Owner, runner: TheRunner
) -> Conversation:
    runner.store.rename(owner, conversation_id, title)
    return runner.store.conversation(owner, conversation_id)


@conversations.delete("/{conversation_id}", status_code=204)
def delete_conversation(conversation_id: str, owner: Owner, runner: TheRunner) -> None:
    runner.delete(owner, conversation_id)


@conversations.post("/{conversation_id}/stop", status_code=204)
def stop(conversation_id: str, owner: Owner, runner: TheRunner) -> None:
    runner.stop(owner, conversation_id)


@conversations.get("/{conversation_id}/export")
def export(
    conversation_id: str,
    owner: Owner,
    runner: TheRunner,
    format: Literal["md", "html", "docx", "print.html", "json", "bib"] = "json",
) -> Response:
    write, media_type = FORMATS[format]
    content = write(
        runner.store.conversation(owner, conversation_id), runner.store.turns(owner, conversation_id)
    )
    headers = {"Content-Disposition": f'attachment; filename="conversation.{format}"'}
    return Response(content, media_type=media_type, headers=headers)


@files.get("")
def list_files(owner: Owner, runner: TheRunner) -> list[File]:
    return runner.library.files(owner)


@files.post("", status_code=201, openapi_extra=_RAW_BODY)
async def upload(name: str, request: Request, owner: Owner, runner: TheRunner) -> File:
    """The body is the file. Questions with the `documents` tool then search it."""
    return await run_in_threadpool(runner.library.add, owner, name, await request.body())


@files.delete("/{file_id}", status_code=204)
def delete_file(file_id: str, owner: Owner, runner: TheRunner) -> None:
    runner.library.delete(owner, file_id)
