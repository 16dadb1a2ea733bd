import subprocess
import sys
import threading
import time
from pathlib import Path

from question_answering.events import Citation, Result, StepFinished, StepStarted
from question_answering.run import Run
from tests.scripted import ScriptedModel

ROOT = Path(__file__).parents[2]
SLOW = "Hello, tell me a joke"  # the reply to this takes a minute
STEPS = (StepStarted(1, "wikipedia", "Danube"), StepFinished(1, "Danube", "ok", 0.5))


def chatty():
    """It chats by repeating the last line that it was sent."""

    def chat(request):
        if request.turns[-1].endswith(SLOW):
            return "And on it goes. " * 3000
        return f"You said: {request.turns[-1].splitlines()[-1]}"

    def understander(request):
        return "calculate" if " * " in request.turns[-1] else "chat"

    script = {"understander": understander, "chat": chat, "summariser": "They exchanged greetings."}
    return ScriptedModel(script=script, seconds_per_word=0.005)


def citation(**details):
    blank = dict.fromkeys(Citation.__annotations__, "") | {"authors": [], "private": False, "extent": "full"}
    return blank | {"n": 1, "title": "Danube", "url": "https://example.com/d", "quote": "It ends."} | details


def result(output="In the Black Sea [1].", **details):
    plain = {"answer": None, "status": "answered", "sources": [citation()], "steps": [], "usage": Run().usage}
    return Result(output=output, **plain | details)


def say(store, owner, question, conversation_id=None, answer=None):
    """Save a finished turn, and return its conversation's id."""
    conversation_id, turn_id = store.start_turn(owner, conversation_id, question)
    for step in STEPS:
        store.add_event(turn_id, step)
    store.end_turn(turn_id, question, answer or result())
    return conversation_id


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        threading.Event().wait(0.01)
    return value


def traces(folder, word):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if word in path.name or word.encode() in path.read_bytes()]


def start(*arguments, **options):
    """The real command in its own process, with `chatty` as its model."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "tests.service.helpers", *arguments]
    return subprocess.Popen(command, cwd=ROOT, encoding="utf-8", **pipes | options)


if __name__ == "__main__":
    from question_answering import cli
    from question_answering.llm import loading

    loading.load_llm = lambda *args, **kwargs: chatty()
    cli.main()
