import io

import pytest

from question_answering.agent import load_agent
from question_answering.callbacks import EventHandler
from question_answering.files.readers import read_bytes
from question_answering.llm.bound import bind
from question_answering.request import Request, Task
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.documents import build
from tests.scripted import ScriptedModel, if_quoted, reads


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def look(folder):
    """Call the tool as one run would."""
    tool = build(Settings())[0]

    def call(query, *, task=Task.FILE, emit=lambda event: None, script=None, languages=None, **options):
        run = Run(
            query, Options(**{"documents": [folder], **options}), emit, request=Request(query, task, query)
        )
        model = ScriptedModel(
            script={"analyst": "NONE", "matcher": "none", "picker": "1", **(script or {})},
            languages=languages,
        )
        run.bound_model = bind(model, run)
        with running(run):
            return tool.invoke(query)

    return call


def ask_agent(
    question,
    *answers,
    tool="documents",
    task="fact",
    script=None,
    history=(),
    on_event=lambda event: None,
    **options,
):
    """The model gives one of these answers only if the evidence holds it."""
    replies = {
        "understander": task,
        "next": if_quoted(*answers),
        "reader": if_quoted(*answers, reply=reads),
        "writer": if_quoted(*answers, reply=lambda value, sentence: sentence or value),
        "translator": question,
        "matcher": "none",
        "analyst": "NONE",
    }
    model = ScriptedModel(script=replies | (script or {}))
    config = {"callbacks": [EventHandler(on_event)], "configurable": {"options": Options(**options)}}
    return load_agent(model, [tool]).invoke({"input": question, "chat_history": list(history)}, config)


def lines(data, name, url="https://example.com/a", **details):
    return read_bytes(data, name=name, url=url, **details)[0].text.split("\n")


def saved(file, *how, **details):
    file.save(buffer := io.BytesIO(), *how, **details)
    return buffer.getvalue()


def asking_in(language):
    return running(Run(request=Request("", Task.FILE, "", language)))
