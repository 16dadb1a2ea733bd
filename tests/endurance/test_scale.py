"""Ten times the size costs at most ten times as much. Calls, SQLite's steps and memory are counted, not time."""

import threading
import tracemalloc
from collections import Counter
from contextlib import closing, contextmanager

import sqlalchemy as sa
from fastapi.testclient import TestClient

from question_answering.api.server import create_app
from question_answering.asking import Role
from question_answering.history.export import FORMATS
from question_answering.llm.backend import Request
from question_answering.llm.fitting import fit
from question_answering.runner import Runner
from question_answering.settings import Settings
from tests.service.helpers import chatty, citation, result, say

USUAL = 20  # turns in a conversation, and conversations in a history
MOST_GROWTH = 12  # lists and buffers grow in steps


@contextmanager
def counting():
    """The work of the threads that start meanwhile, as the server's does for each request."""
    cost = Counter()

    def called(*_):
        cost["calls"] += 1

    def stepped():
        cost["database steps"] += 1

    def began(connection):
        connection.connection.set_progress_handler(stepped, 10)

    sa.event.listen(sa.Engine, "begin", began)
    threading.setprofile(called)
    tracemalloc.start()
    try:
        yield cost
        cost["memory"] = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        threading.setprofile(None)
        sa.event.remove(sa.Engine, "begin", began)


def costs(size, folder):
    with closing(Runner(Settings(api_key="k", tools="", data_dir=folder), chatty())) as runner:
        client, chat = TestClient(create_app(runner), headers={"Authorization": "Bearer k"}), None
        for number in range(size):
            answer = result(sources=[citation(url=f"https://example.com/{number}")])
            chat = say(runner.store, "api", f"Question {number}", chat, answer)
            say(runner.store, "api", f"Another {number}")
        address = f"/conversations/{chat}"
        said = [{"role": role, "content": "Hello"} for role in ["user", "assistant"] * size + ["user"]]
        requests = {
            "open": ("GET", address, {}),
            "search": ("GET", "/conversations?search=absent", {}),
            **{name: ("GET", f"{address}/export?format={name}", {}) for name in FORMATS},
            "import": ("POST", "/conversations/import", {"content": client.get(f"{address}/export").text}),
            "chat": ("POST", "/v1/chat/completions", {"json": {"messages": said}}),
        }
        found = {}
        for name, (method, path, body) in requests.items():
            client.request(method, path, **body)  # what is imported or cached once is no part of the cost
            with counting() as found[name]:
                client.request(method, path, **body).raise_for_status()
        return found


def test_the_history_its_exports_and_the_api_grow_no_faster_than_the_job(tmp_path, monkeypatch):
    async def inline(work, *arguments, **_):
        return work(*arguments)

    monkeypatch.setattr("anyio.to_thread.run_sync", inline)  # its pool's threads are too old to be counted
    usual, large = costs(USUAL, tmp_path / "usual"), costs(10 * USUAL, tmp_path / "large")
    assert len(usual["open"]) == 3 and large["open"]["calls"] > 2 * usual["open"]["calls"]
    growth = {(name, unit): large[name][unit] / cost for name in usual for unit, cost in usual[name].items()}
    assert {what: times for what, times in growth.items() if times > MOST_GROWTH} == {}


def test_a_long_history_is_cut_to_its_newest_turns_after_few_readings():
    turns, read = tuple(map(str, range(4001))), []

    def count(request):
        read.append(len(request.turns))
        return read[-1]

    assert fit(Request(Role("chat", ""), turns, max_tokens=0), 100, count).turns == turns[-99:]
    assert sum(read) < 3 * len(turns)
