"""Input past a stated limit, or made to be costly within it, is refused in a process with little memory."""

import json
import subprocess
import sys
import zlib

import pytest

from tests.service.helpers import ROOT

SPARE_MB = 400


def refusals():
    from fastapi.testclient import TestClient

    from question_answering.api.server import create_app
    from question_answering.errors import ToolError
    from question_answering.runner import Runner
    from question_answering.settings import Settings
    from question_answering.tools.engines import Engines
    from question_answering.tools.http import Web
    from tests.service.helpers import chatty
    from tests.services import Response, serving

    settings = Settings(api_key="heron", tools="", upload_quota_mb=1)
    client = TestClient(create_app(Runner(settings, chatty())))
    client.headers.update({"Authorization": "Bearer heron", "Content-Type": "application/json"})
    Engines("text", ("duckduckgo",), None).search("")  # asks nothing, and loads ddgs
    cap_memory()

    day = "2024-01-01T00:00:00Z"
    turn = json.dumps({"id": 1, "question": "Q", "asked": day, "state": "failed"})
    head = json.dumps(
        {"format": "question-answering", "version": 1, "title": "T", "created": day, "updated": day}
    )

    def export(turns):
        return f'{head[:-1]}, "turns": [{turns}]}}'

    assert client.post("/conversations/import", content=export(turn)).status_code == 201
    for path, body, status in [
        ("/ask", json.dumps({"question": "x" * 4001}), 400),
        ("/ask", json.dumps({"question": "Hello", "instructions": "x" * 4001}), 400),
        ("/ask", json.dumps(dict.fromkeys(range(190_000), 1), separators=",:"), 413),
        ("/ask", "[" * 100_000, 400),
        ("/v1/chat/completions", '{"messages": [' + "{}," * 600_000 + "{}]}", 422),
        (
            "/v1/chat/completions",
            '{"messages": [{"role": "user", "content": [' + "1," * 900_000 + "1]}]}",
            422,
        ),
        ("/v1/chat/completions", " " * 3_000_000, 413),
        ("/files?name=a.txt", "x" * 2_000_000, 413),
        ("/conversations/import", " " * 21_000_000, 413),
        ("/conversations/import", export("{}," * 900_000 + "{}"), 400),
        ("/conversations/import", export("{}," * 6_500_000 + "{}"), 400),
        ("/conversations/import", export(turn[:-1] + ', "events": [' + "1," * 5_000_000 + "1]}"), 400),
        ("/conversations/import", export(",".join([turn] * 10_001)), 400),
    ]:
        reply = client.post(path, content=body)
        assert reply.status_code == status, (path, body[:200], reply.text)
    assert client.get("/conversations", params={"search": "x" * 60_000}).json() == []

    packer = zlib.compressobj(1, wbits=31)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(SPARE_MB)) + packer.flush()
    with serving() as services:
        address = f"{services.url}/ddg"
        services.replies["/ddg"] = Response(bomb, headers={"Content-Encoding": "gzip"})
        with pytest.raises(ToolError, match="more than 30 MB"):
            Web(Settings(ddg_url=address)).page(address)
        with pytest.raises(ToolError, match="more than 30 MB"):
            Engines("text", ("duckduckgo",), address).search("lighthouse")


def hogging():
    from question_answering.errors import ToolError
    from question_answering.waiting import result_of, start

    def hog():
        rows = []
        while True:
            rows.append({"cells": [str(len(rows))]})

    cap_memory(50)
    with pytest.raises(ToolError, match="ran out of memory"):
        result_of(start(hog), 60)


def cap_memory(spare_mb=SPARE_MB):
    import resource

    import psutil

    most = psutil.Process().memory_info().data + spare_mb * 2**20
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("trial", ["refusals", "hogging"])
def test_too_much_is_refused_under_a_memory_cap(trial):
    ran = subprocess.run(
        [sys.executable, "-m", "tests.endurance.test_limits", trial], cwd=ROOT, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr[-3000:]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
