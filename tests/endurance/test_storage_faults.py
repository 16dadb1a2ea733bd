"""Damage, and other processes. A full disk and an unwritable folder are in `test_real_disks.py`."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sa

from question_answering.history.database import StorageError
from question_answering.history.export import to_markdown
from question_answering.history.store import Store
from question_answering.llm import prompt_cache
from question_answering.settings import Settings
from tests.service.helpers import ROOT, STEPS, result, say

WRITER = """
import sys
from question_answering.history.store import Store
from question_answering.settings import Settings
from tests.service.helpers import say

print(flush=True), input()
store = Store(Settings())
for number in range(20):
    say(store, "a", f"{sys.argv[1]} {number}")
    store.delete("b", say(store, "b", "Gone"))
"""


def test_two_processes_create_and_share_one_history():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], cwd=ROOT, **pipes) for name in "xy"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:  # both start at the same moment, on an empty folder
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate(timeout=120)
        assert writer.returncode == 0
    with closing(Store(Settings())) as store:
        saved = [turn for chat in store.conversations("a") for turn in store.turns("a", chat.id)]
        assert len({turn.question for turn in saved if turn.result}) == 40 and not store.conversations("b")


@contextmanager
def damaged_by(update):
    """(store, conversation): its first turn is damaged, and its second is whole."""
    with closing(Store(Settings())) as store:
        chat = say(store, "a", "heron")
        with closing(sqlite3.connect(Settings().data_dir / "history.sqlite3")) as other:
            other.executescript(f"UPDATE {update}")
        yield store, say(store, "a", "Kept", chat)


@pytest.mark.parametrize(
    "damage",
    [
        "replace(result, 'output', 'outpvt')",
        "replace(result, 'quote', CAST(x'71756fff65' AS TEXT))",
        "substr(result, 1, 9)",
        "NULL",
    ],
)
def test_a_damaged_answer_costs_only_itself(damage):
    with damaged_by(f"turns SET result = {damage}") as (store, chat):
        damaged, whole = saved = store.turns("a", chat)
        assert (damaged.question, damaged.events, whole.result) == ("heron", STEPS, result())
        assert "answer is damaged" in to_markdown(store.conversation("a", chat), saved)
        assert [exchange.question for exchange in store.exchanges("a", chat)] == ["Kept"]


@pytest.mark.parametrize("damage", ["replace(data, 'tool', 'toxl')", "replace(data, '\"tool\"', '')"])
def test_a_damaged_step_costs_only_itself(damage):
    with damaged_by(f"events SET data = {damage}") as (store, chat):
        turn = store.turns("a", chat)[0]
        assert "step is damaged" in turn.events[0].text
        assert (turn.events[1], turn.result) == (STEPS[1], result())


def test_other_damage_is_named_without_its_text_and_can_be_deleted():
    with damaged_by("turns SET asked = 'heron'") as (store, chat):
        with pytest.raises(StorageError, match="damaged") as raised:
            store.turns("a", chat)
        assert "heron" not in str(raised.value)
        assert store.turns("a", say(store, "a", "Another"))[0].result
        store.delete("a", chat)


def test_a_turn_waits_for_the_disk():
    with closing(Store(Settings())) as store:
        say(store, "a", "Kept")
        assert store.database.rows(sa.text("PRAGMA synchronous")) == [(2,)]  # FULL


@pytest.fixture
def cache(tmp_path):
    """A prompt cache, and the states that it has handed to the model."""
    restored = []
    sequence = SimpleNamespace(
        tokens=[1, 2],
        state_size=99,
        save=lambda: np.ones(99, np.uint8),
        restore=lambda tokens, state: restored.append(bytes(state)),
    )
    return prompt_cache.PromptCache(sequence, tmp_path, "model", memory_bytes=0), restored


@pytest.mark.parametrize("content", [b"", b"\1" * 50, bytes(99)])
def test_a_saved_state_that_is_damaged_while_the_app_runs_is_not_used(cache, tmp_path, content):
    cache, restored = cache
    cache.keep_fixed()
    cache._load([1, 2])
    (file,) = tmp_path.glob("*.state")
    file.write_bytes(content)
    os.utime(file, (1, 1))  # a coarse clock might give two writes the same time
    cache._load([1, 2])
    assert restored == [b"\1" * 99]


def test_the_prompt_cache_leaves_the_last_of_the_disk_to_the_history(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(prompt_cache.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    cache[0].keep_fixed()
    assert not list(tmp_path.iterdir())
