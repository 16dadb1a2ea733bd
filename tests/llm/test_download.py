import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from question_answering.errors import ModelError
from question_answering.llm import catalog, choosing, download, machine
from question_answering.llm.catalog import GB, File
from question_answering.llm.download import Unavailable, pull
from question_answering.llm.loading import load_llm
from question_answering.settings import Settings
from tests.llm.loopback import serving

WEIGHTS = os.urandom(300_000)


class Hub:
    def __init__(self):
        self.ranges = []
        self.refused = ()
        self.body = WEIGHTS
        self.drops = 0
        self.honours_ranges = True
        self.content_type = "application/octet-stream"

    def __call__(self, request):
        if any(name in request.path for name in self.refused):
            return request.send(403)
        wanted = request.headers["Range"]
        self.ranges.append(wanted)
        start = int(wanted[6:-1]) if wanted and self.honours_ranges else 0
        body = self.body[start:]
        headers = {"Content-Length": len(body), "Content-Type": self.content_type}
        self.drops -= 1
        return request.send(206 if start else 200, body[:50_000] if self.drops >= 0 else body, **headers)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Every catalog entry becomes one small file."""
    file = File("model.gguf", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest())
    for entry in catalog.ENTRIES:
        monkeypatch.setitem(catalog.CATALOG, entry.name, replace(entry, files=(file,), quantize_to=None))
    monkeypatch.setattr(download._fetch.retry, "sleep", lambda seconds: None)
    monkeypatch.setattr(choosing, "BROWSER_LANGUAGES", set())
    monkeypatch.setenv("LC_ALL", "C")
    with serving(hub := Hub()) as address:
        monkeypatch.setenv("QA_HUB_URL", address)
        monkeypatch.setenv("QA_MODELS_DIR", str(tmp_path / "모델 folder"))
        hub.settings = Settings()
        yield hub


def pretend(monkeypatch, cores, memory):
    monkeypatch.setattr(choosing, "usable_cores", lambda: cores)
    monkeypatch.setattr(choosing, "usable_memory", lambda: memory * GB)


def test_downloads_once_with_progress(hub):
    progress = []
    path = pull("qwen3-4b", hub.settings, lambda text, fraction: progress.append(fraction))
    assert path.read_bytes() == WEIGHTS
    assert progress == sorted(progress) and (progress[0], progress[-1]) == (0, 1)
    assert pull("Qwen3-4B", hub.settings) == path and hub.ranges == [None]


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_failed_download_leaves_no_model_and_goes_on_later(hub, honours_ranges):
    hub.drops, hub.honours_ranges = 4, honours_ranges
    with pytest.raises(ModelError, match="goes on where it stopped"):
        pull("qwen3-4b", hub.settings)
    assert choosing.local_models(hub.settings) == []
    assert pull("qwen3-4b", hub.settings).read_bytes() == WEIGHTS
    assert hub.ranges[-1] == ("bytes=200000-" if honours_ranges else "bytes=50000-")


def test_a_damaged_download_is_deleted(hub):
    hub.body = WEIGHTS[::-1]
    with pytest.raises(Unavailable, match="checksum"):
        pull("qwen3-4b", hub.settings)
    hub.body = WEIGHTS
    assert pull("qwen3-4b", hub.settings).read_bytes() == WEIGHTS


def test_callers_at_the_same_time_share_one_download(hub):
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda _: pull("qwen3-4b", hub.settings), range(4)))
    assert {path.read_bytes() for path in paths} == {WEIGHTS} and hub.ranges == [None]


def test_a_full_disk_is_named_before_anything_is_fetched(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(Unavailable, match="disk space"):
        pull("qwen3-4b", hub.settings)
    assert hub.ranges == []


@pytest.mark.parametrize(
    ("cores", "memory", "name"),
    [
        (8, 16, "qwen3-4b"),
        (4, 7.6, "qwen3-4b"),
        (2, 24, "qwen3.5-2b"),
        (2, 2.7, "qwen3.5-2b"),
        (1, 1.5, "qwen3.5-0.8b"),
    ],
)
def test_the_recommendation_follows_the_machine(monkeypatch, cores, memory, name):
    pretend(monkeypatch, cores, memory)
    assert choosing.recommended(Settings()).name == name


def test_the_encoders_count_against_the_memory(monkeypatch):
    pretend(monkeypatch, 2, 2.0)
    assert choosing.recommended(Settings(encoders=False)).name == "qwen3.5-2b"
    assert choosing.recommended(Settings(encoders=True)).name == "qwen3.5-0.8b"


def test_a_small_machine_gets_a_shorter_context_unless_one_is_set(monkeypatch):
    pretend(monkeypatch, 2, 2.7)
    assert choosing.context_size(Settings()) == 2048
    monkeypatch.setenv("QA_CONTEXT_TOKENS", "4096")
    assert choosing.context_size(Settings()) == 4096


def test_a_refusal_leads_to_a_named_downgrade_and_the_better_model_stays_on_offer(hub, monkeypatch):
    pretend(monkeypatch, 8, 16)
    hub.refused = ("Qwen",)
    first = choosing.download_first_model(hub.settings)
    assert first.path.name == "smollm3-3b.gguf"
    assert "smollm3-3b" in first.notice and "refused qwen3-4b" in first.notice
    assert choosing.default_model(hub.settings) == str(first.path)
    assert choosing.better_model(hub.settings).name == "qwen3-4b"

    hub.refused = ()
    better = pull("qwen3-4b", hub.settings)
    assert choosing.default_model(hub.settings) == str(better)
    assert choosing.better_model(hub.settings) is None


@pytest.mark.parametrize(("system", "browser"), [("ko_KR.UTF-8", "en"), ("C.UTF-8", "ko")])
def test_a_korean_users_first_model_writes_korean(hub, monkeypatch, system, browser):
    pretend(monkeypatch, 8, 16)
    monkeypatch.setenv("LC_ALL", system)
    monkeypatch.setattr(choosing, "BROWSER_LANGUAGES", {browser})
    hub.refused = ("Qwen",)
    assert choosing.download_first_model(hub.settings).path.stem == "granite-3.3-2b"


@pytest.mark.parametrize("trouble", [{"drops": 4}, {"content_type": "text/html"}])
def test_a_bad_connection_is_no_reason_to_downgrade(hub, monkeypatch, trouble):
    pretend(monkeypatch, 8, 16)
    vars(hub).update(trouble)
    with pytest.raises(ModelError, match="download of qwen3-4b failed"):
        choosing.download_first_model(hub.settings)


def test_the_model_that_tests_leave_behind_is_only_a_last_resort(hub, monkeypatch):
    pretend(monkeypatch, 8, 16)
    tiny = pull("smollm2-135m", hub.settings)
    assert choosing.default_model(hub.settings) is None
    hub.drops = 4
    first = choosing.download_first_model(hub.settings)
    assert first.path == tiny and "too weak" in first.notice


def test_a_dropped_in_file_is_listed_and_used(hub):
    folder = hub.settings.models_dir
    folder.mkdir()
    for name in ("Mine.GGUF", "._Mine.GGUF", "notes.txt"):
        (folder / name).write_bytes(b"x")
    assert choosing.local_models(hub.settings) == [folder / "Mine.GGUF"]
    assert choosing.default_model(hub.settings) == str(folder / "Mine.GGUF")


@pytest.mark.parametrize("name", ["models/absent.gguf", "smollm3", ".", "x" * 300, "~nobody-at-all/a.gguf"])
def test_an_unknown_model_gets_the_choices(name):
    with pytest.raises(ModelError, match=r"no model file.*smollm2-1\.7b.*ollama:NAME"):
        load_llm(name)


def test_the_converted_model_speaks_english(small_gguf):
    llm = load_llm(small_gguf)
    assert llm.languages == ("en",)
    assert "Paris" in llm.invoke("What is the capital of France?", max_tokens=16).text


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/pod/app",
            {"pod/cpu.max": "150000 100000", "pod/app/cpu.max": "max 100000", "pod/memory.max": "900"},
        ),
        (
            "4:memory:/hidden\n1:cpu,cpuacct:/hidden",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "900",
            },
        ),
    ],
)
def test_container_quotas_count(monkeypatch, tmp_path, groups, files):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    assert (machine.usable_cores(), machine.usable_memory()) == (1, 900)
