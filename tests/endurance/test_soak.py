"""The soak passes, and it notices what it is there to notice."""

import threading

import pytest

from benchmarks import soak
from question_answering.history.store import Store
from question_answering.runner import Runner


@pytest.fixture
def faults(services, monkeypatch):
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    monkeypatch.setattr(soak.logging.getLogger("question_answering"), "handlers", [])
    monkeypatch.setattr(soak, "FEWEST_FOR_GROWTH", 1)
    monkeypatch.setattr(soak, "GROWTH", {"memory (MB)": 200, "threads": 2, "open files": 50})
    return lambda: "\n".join(soak.soak(runs=8, visitors=2, calm=True, model=None, seed=0))


def test_a_short_soak_passes(faults):
    assert faults() == ""


def test_crashes_lost_turns_and_leaks_fail_it(faults, monkeypatch):
    over = threading.Event()

    def research(*_):
        threading.Thread(target=over.wait, daemon=True).start()
        raise KeyError

    monkeypatch.setattr(Runner, "_research", research)
    monkeypatch.setattr(Store, "end_turn", lambda *_: None)
    found = faults()
    over.set()
    assert "crashed" in found and "8 turns were lost" in found and "Growth in threads" in found
