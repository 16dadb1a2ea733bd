"""A disk that really is full, or read-only, as bubblewrap mounts one for a single process."""

import subprocess
import sys
from contextlib import closing, suppress

import pytest

from question_answering.history.store import Store
from question_answering.settings import Settings
from question_answering.tools.sandbox import probe
from tests.service.helpers import ROOT, chatty, say

pytestmark = pytest.mark.skipif(bool(probe()), reason="bubblewrap does not work here")


def python_on(mount, *arguments):
    command = ["bwrap", "--dev-bind", "/", "/", *mount, sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)


def fill_the_disk():
    from fastapi.testclient import TestClient

    from question_answering.api.server import create_app
    from question_answering.runner import Runner

    runner = Runner(Settings(api_key="k", tools=""), chatty())
    client = TestClient(create_app(runner), headers={"Authorization": "Bearer k"})
    chat, filler = say(runner.store, "api", "Kept"), runner.settings.data_dir / "filler"
    exported = client.get(f"/conversations/{chat}/export").text
    with suppress(OSError):
        filler.write_bytes(bytes(10**7))
    for refused in [
        client.post("/ask", json={"question": "Hello", "conversation_id": chat}),
        client.post("/files?name=notes.txt", content="Herons wade. " * 999),
        client.post("/conversations/import", content=exported),
    ]:
        assert refused.status_code == 503 and "Free some disk space" in refused.text, refused.text
    assert client.get(f"/conversations/{chat}/export").text == exported
    filler.unlink()
    assert client.post("/ask", json={"question": "Hello", "conversation_id": chat}).json()["unsaved"] == ""
    assert [turn.question for turn in runner.store.turns("api", chat)] == ["Kept", "Hello"]
    assert (len(client.get("/conversations").json()), client.get("/files").json()) == (1, [])


def test_a_full_disk_refuses_what_is_new_and_loses_nothing():
    ran = python_on(["--size", "2000000", "--tmpfs", Settings().data_dir], __name__)
    assert ran.returncode == 0, ran.stderr[-3000:]


def test_a_read_only_data_folder_is_named():
    with closing(Store(Settings())) as store:
        say(store, "a", "Kept")
    folder = Settings().data_dir
    ran = python_on(["--ro-bind", folder, folder], "tests.service.helpers", "serve", "--port", "0")
    assert ran.returncode == 1
    (line,) = ran.stderr.splitlines()
    assert "Read-only file system" in line and "QA_DATA_DIR" in line


if __name__ == "__main__":
    fill_the_disk()
