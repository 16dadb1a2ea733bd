"""Asking a question."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from question_answering.api.access import Owner, TheRunner
from question_answering.api.replies import RunStream, result_of, sse
from question_answering.events import Event, Finished, Result, to_json
from question_answering.history.memory import Kind, Memory
from question_answering.reporting import answer_markdown
from question_answering.run import Options
from question_answering.runner import Choices, Place

router = APIRouter(tags=["ask"])


class Question(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"question": "Where does the Danube end?"}]}
    )

    question: str
    conversation_id: str | None = Field(None, description="Leave it out to start a conversation.")
    stream: bool = Field(False, description="Send steps and the answer as server-sent events.")
    strategy: str | None = None
    tools: Annotated[list[str], Field(fail_fast=True)] | None = None
    memory: Kind = Memory().kind
    recent_turns: int = Memory().turns
    instructions: str = ""
    timezone: str | None = None
    fresh: bool = Field(False, description="Bypass cached replies from services.")
    thorough: bool | None = Field(None, description="A longer report. Leave it out for the server's setting.")


class Answer(Result):
    conversation_id: str
    turn_id: int
    unsaved: str


class Prompt(BaseModel):
    prompt: str


class Generated(BaseModel):
    generated_text: str


@router.post("/ask", response_model=Answer, responses={200: {"content": {"text/event-stream": {}}}})
async def ask(body: Question, request: Request, owner: Owner, runner: TheRunner) -> Any:
    """Research a question, and save it as a turn of a conversation."""
    choices = Choices(
        strategy=body.strategy,
        tools=body.tools,
        memory=Memory(body.memory, body.recent_turns),
        options=Options(
            instructions=body.instructions, timezone=body.timezone, fresh=body.fresh, thorough=body.thorough
        ),
        attended=False,
    )
    run = await run_in_threadpool(runner.ask, owner, body.question, body.conversation_id, choices)
    ids = {"conversation_id": run.conversation_id, "turn_id": run.turn_id}

    def encode(update: Event | Place) -> bytes:
        if isinstance(update, Place):
            return sse({"kind": "waiting"} | asdict(update), "waiting")
        saving = {"unsaved": run.unsaved} if isinstance(update, Finished) else {}
        return sse(to_json(update) | saving, update.kind)

    if body.stream or "text/event-stream" in request.headers.get("accept", ""):
        return RunStream(run, sse({"kind": "accepted"} | ids, "accepted"), encode)
    return {**await result_of(run, request), **ids, "unsaved": run.unsaved}


@router.post("/generate/")
async def generate(body: Prompt, request: Request, owner: Owner, runner: TheRunner) -> Generated:
    """The answer and its references as one Markdown text. Nothing is saved."""
    run = await run_in_threadpool(runner.ask_unsaved, owner, body.prompt)
    return Generated(generated_text=answer_markdown(await result_of(run, request)))
