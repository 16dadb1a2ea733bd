import gzip
import json
import logging
import re
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from question_answering.errors import ServiceDown, Stopped, Unreadable
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools import http, http_manners
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service
from tests.services import ERROR_PAGE, KEY, RATE_LIMIT, STALL, Response, serving

PLAIN = Service("The service")


def call(services, service=PLAIN, **options):
    return Web(Settings()).call(service, f"{services.url}/api", json.loads, **options)


@pytest.fixture
def waits(monkeypatch):
    """The gate's waits, which pass at once."""
    seconds = []
    monkeypatch.setattr(http_manners, "pause", seconds.append)
    return seconds


def test_says_who_is_asking_and_keeps_no_cookies(services, monkeypatch):
    monkeypatch.setenv("QA_CONTACT", "관리자 ops@example.org\r\nX-Extra: 1")
    services.replies["/api"] = Response({}, headers={"Set-Cookie": "visitor=1"})
    call(services, params={"n": 1})
    call(services, params={"n": 2})
    headers = services.seen[1].headers
    assert headers["User-Agent"].startswith("question-answering/")
    assert "ops@example.org" in headers["User-Agent"]
    assert not {"Cookie", "X-Extra"} & set(headers)


def test_replies_are_cached_until_retry_or_expiry(services):
    services.replies["/api"] = [{"n": 1}, {"n": 2}, {"n": 3}, {"n": 4}]
    assert [call(services), call(services)] == [{"n": 1}, {"n": 1}]
    with running(Run(options=Options(fresh=True))):
        assert call(services) == {"n": 2}
    assert call(services) == {"n": 2}
    brief = Service("Brief", keep=0)
    assert [call(services, brief, params={"a": 1}) for _ in range(2)] == [{"n": 3}, {"n": 4}]


def test_an_error_page_with_status_200_is_an_outage_and_is_not_cached(services):
    services.replies["/api"] = ["<html>Oops</html>", {"n": 1}]
    with pytest.raises(ServiceDown, match="could not be understood"):
        call(services)
    assert call(services) == {"n": 1}


def test_a_passing_fault_is_retried_but_a_refusal_is_not(services):
    services.replies["/api"] = [ERROR_PAGE, {"n": 1}, Response("No", 403)]
    assert call(services) == {"n": 1}
    with pytest.raises(ServiceDown, match="refused"):
        call(services, params={"a": 1})
    assert len(services.seen) == 3


def test_a_lasting_fault_is_tried_three_times(services):
    services.replies["/api"] = ERROR_PAGE
    with pytest.raises(ServiceDown, match="HTTP 503"):
        call(services)
    assert len(services.seen) == 3


def test_the_manuals_new_tool_works(services):
    manual = (Path(__file__).parents[2] / "docs/tools.md").read_text(encoding="utf-8")
    module = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], module)
    module["ADDRESS"] = f"{services.url}/api"
    services.replies["/api"] = ['[{"title": "Zip", "url": "", "text": "By Judson."}]', {"error": "down"}]
    (tool,) = module["build"](Settings())
    assert tool.invoke("zip").sources[0].text == "By Judson."
    with pytest.raises(ServiceDown, match="could not be understood"):
        tool.invoke("button")


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(services, waits, as_date):
    header = formatdate(time.time() + 20, usegmt=True) if as_date else "20"
    services.replies["/api"] = [Response("<html>Slow down</html>", 429, {"Retry-After": header}), {"n": 1}]
    assert call(services) == {"n": 1}
    assert waits == [pytest.approx(20, abs=5)]


def test_a_wait_past_the_deadline_is_reported_and_the_service_left_alone(services):
    services.replies["/api"] = Response("", 429, {"Retry-After": "20"})
    for _ in range(2):
        with (
            running(Run(deadline=time.monotonic() + 10)),
            pytest.raises(ServiceDown, match=r"rate limited us\. Try again in \d+ seconds"),
        ):
            call(services)
    assert len(services.seen) == 1


def test_requests_keep_to_the_rate(services, waits):
    services.replies["/api"] = {}
    for number in range(3):
        call(services, Service("Paced", rate=(2, 20)), params={"n": number})
    assert waits == [pytest.approx(20, abs=5)]


def test_stop_ends_a_stalled_request(services):
    stop = threading.Event()
    services.replies["/api"] = lambda params: stop.set() or STALL
    with running(Run(options=Options(stop=stop))), pytest.raises(Stopped):
        call(services, Service("Patient", timeout=600))


def test_the_deadline_ends_a_stalled_request(services):
    services.replies["/api"] = STALL
    with running(Run(deadline=time.monotonic() + 0.5)), pytest.raises(ServiceDown, match="did not answer"):
        call(services, Service("Patient", timeout=600))


@pytest.mark.parametrize(
    "reply",
    [
        Response(b"x" * 2000),
        Response(b"", headers={"Content-Length": "2000"}),
        Response(gzip.compress(b"x" * 2000), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_a_reply_past_the_size_limit_is_refused(services, monkeypatch, reply):
    monkeypatch.setattr(http, "MAX_BYTES", 1000)
    services.replies["/big"] = reply
    with pytest.raises(Unreadable, match="sent more than"):
        Web(Settings()).page(f"{services.url}/big")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_private_addresses_are_refused_also_after_a_redirect(services, host):
    with serving() as private:
        address = private.url.replace("127.0.0.1", host) + "/alder"
        services.replies["/away"] = Response("", 302, {"Location": address})
        for url in (address, f"{services.url}/away"):
            with pytest.raises(Unreadable, match="private"):
                Web(Settings()).page(url)
        assert private.seen == []
        assert Web(Settings(searxng_url=address)).page(address).status == 200


def test_redirects_are_followed_without_the_key_and_not_for_ever(services):
    services.replies["/api"] = Response("", 301, {"Location": "/moved"})
    services.replies["/moved"] = {"n": 1}
    services.replies["/loop"] = Response("", 302, {"Location": "/loop"})
    assert call(services, headers={"X-API-KEY": KEY}) == {"n": 1}
    assert ["X-API-KEY" in seen.headers for seen in services.seen] == [True, False]
    with pytest.raises(Unreadable, match="keeps redirecting"):
        Web(Settings()).page(f"{services.url}/loop")


@pytest.mark.parametrize("address", ["not an address", "http://127.0.0.1:port/"])
def test_a_bad_service_address_gets_a_message(address):
    with pytest.raises(ServiceDown, match="address of The service"):
        Web(Settings()).call(PLAIN, address, json.loads)


@pytest.mark.parametrize(
    "reply", [RATE_LIMIT, {"queryresult": {"error": {"code": "1", "msg": f"Invalid appid {KEY}"}}}]
)
def test_a_key_reaches_no_log_and_no_error(services, use, caplog, reply):
    services.replies["/wolfram"] = reply
    with caplog.at_level(logging.DEBUG), pytest.raises(ServiceDown) as failure:
        use("wolfram-alpha", "density of tin")
    assert services.asked("/wolfram")[0]["appid"] == KEY
    assert KEY not in caplog.text + str(failure.value)
