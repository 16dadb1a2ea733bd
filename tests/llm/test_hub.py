"""A hub that behaves as Hugging Face's does: it redirects to itself, then to signed addresses on another host."""

import hashlib
import os
from dataclasses import replace

import pytest

from question_answering.errors import ModelError
from question_answering.llm import catalog, download
from question_answering.llm.download import Unavailable, pull
from question_answering.settings import Settings
from tests.llm.loopback import serving

NAME = "qwen3-4b"
WEIGHTS = os.urandom(200_000)


class Hub:
    def __init__(self):
        self.faults = []  # (status, headers) for its next replies; None is a normal one
        self.signed = 0
        self.ranges = []
        self.drops = 0

    def front(self, request):
        if self.faults and (fault := self.faults.pop(0)):
            return request.send(fault[0], b"<html>No</html>", **{"Content-Type": "text/html"} | fault[1])
        if not request.path.startswith("/api/resolve-cache/"):
            return request.send(307, Location=f"/api/resolve-cache{request.path}")
        self.signed += 1
        return request.send(302, Location=f"{self.store_address}/blob?signature={self.signed}")

    def store(self, request):
        if request.path != f"/blob?signature={self.signed}":  # an old signature has expired
            return request.send(403)
        self.ranges.append(wanted := request.headers["Range"])
        body = WEIGHTS[int(wanted[6:-1]) if wanted else 0 :]
        self.drops -= 1
        sent = body[:50_000] if self.drops >= 0 else body
        return request.send(206 if wanted else 200, sent, **{"Content-Length": len(body)})


@pytest.fixture
def hub(monkeypatch, tmp_path):
    file = catalog.File("model.gguf", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest())
    monkeypatch.setitem(catalog.CATALOG, NAME, replace(catalog.CATALOG[NAME], files=(file,)))
    monkeypatch.setattr(download._fetch.retry, "sleep", lambda seconds: None)
    hub = Hub()
    with serving(hub.front) as address, serving(hub.store) as hub.store_address:
        hub.pull = lambda: pull(NAME, Settings(hub_url=address, models_dir=tmp_path)).read_bytes()
        yield hub


def test_a_dropped_download_goes_on_through_the_redirects_with_a_new_signature(hub):
    hub.drops = 2
    assert hub.pull() == WEIGHTS
    assert hub.ranges == [None, "bytes=50000-", "bytes=100000-"]


@pytest.mark.parametrize("status", [401, 403, 404, 451])
def test_a_refusal_is_final_and_names_the_way_out(hub, status):
    hub.faults = [None, (status, {})]
    with pytest.raises(Unavailable, match=f"HTTP {status}.*QA_HUB_URL"):
        hub.pull()
    assert hub.signed == 0


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again(hub, status):
    hub.faults = [(status, {"Retry-After": "0"})] * 2
    assert hub.pull() == WEIGHTS


@pytest.mark.parametrize("fault", [(302, {"Location": "/again"}), (200, {})], ids=["loop", "sign-in page"])
def test_a_network_that_leads_elsewhere_is_reported_and_spoils_nothing(hub, fault):
    hub.faults = [fault] * 1000
    with pytest.raises(ModelError, match="Check the connection") as raised:
        hub.pull()
    assert not isinstance(raised.value, Unavailable)
    hub.faults = []
    assert hub.pull() == WEIGHTS
