"""Machines that this one pretends to be."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import llama_cpp
import psutil
import pytest

from question_answering.errors import ModelError
from question_answering.llm import choosing, machine, threads
from question_answering.llm.weights import Weights
from question_answering.settings import Settings


@pytest.fixture
def pretend(monkeypatch):
    machine.check_engine.cache_clear()
    yield lambda system, processor: monkeypatch.setattr(
        machine, "platform", SimpleNamespace(system=lambda: system, machine=lambda: processor)
    )
    machine.check_engine.cache_clear()


def test_streamlit_cloud_gets_a_model_for_its_share_of_a_large_host(monkeypatch, tmp_path):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=128 * 10**9))
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "hidden")
    monkeypatch.setattr(machine, "CHECKOUT", Path("/mount/src/question-answering"))
    assert machine.usable_memory() == 2.7 * 10**9
    assert choosing.memory_needed(choosing.recommended(Settings()), Settings()) < 2.7 * 10**9


@pytest.mark.parametrize(("processor", "offloads"), [("arm64", True), ("x86_64", False)])
def test_only_apple_silicon_offloads_and_no_mac_keeps_residency_sets(
    pretend, monkeypatch, small_gguf, processor, offloads
):
    pretend("Darwin", processor)
    monkeypatch.setattr(llama_cpp, "llama_supports_gpu_offload", lambda: True)
    assert Weights(small_gguf, gpu_layers=-1, vocabulary_only=True).on_gpu == offloads
    assert os.environ["GGML_METAL_NO_RESIDENCY"] == "1"


def test_apple_silicon_counts_only_its_performance_cores(pretend, monkeypatch):
    pretend("Darwin", "arm64")
    monkeypatch.setattr(machine, "_performance_cores", machine._performance_cores.__wrapped__)
    monkeypatch.setattr(subprocess, "getoutput", lambda command: "1")
    assert machine.usable_cores() == 1


def test_the_model_leaves_the_cores_that_others_use_and_takes_them_back(monkeypatch):
    readings = iter([(-50, 0), (-40, 160), (-30, 221), (-20, 222), (-10, 302)])  # seconds: passed, spare
    monkeypatch.setattr(threads, "_spare_time", lambda: next(readings))
    eight = threads.Threads(8)
    assert [eight.count() for _ in range(4)] == [8, 6, 4, 8]


@pytest.mark.parametrize(("own", "spins"), [({}, "1000"), ({"OMP_WAIT_POLICY": "active"}, "None")])
def test_waiting_threads_soon_sleep_unless_the_user_says_otherwise(own, spins):
    script = "import os, question_answering.llm; print(os.environ.get('GOMP_SPINCOUNT'))"
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name} | own
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == spins
    )


def test_a_build_that_needs_avx2_is_named_before_the_download(pretend, monkeypatch):
    built = subprocess.CompletedProcess([], 0, b"CPU : SSE3 = 1 | AVX2 = 1 |")
    monkeypatch.setattr(machine, "_lacks_avx2", lambda: True)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: built)
    with pytest.raises(ModelError, match="no AVX2"):
        choosing.download_first_model(Settings())


def test_an_engine_that_does_not_load_on_windows_is_named_before_the_download(pretend, monkeypatch):
    pretend("Windows", "ARM64")
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    with pytest.raises(ModelError, match="Redistributable"):
        choosing.download_first_model(Settings())
