"""The keyless search engines, through ddgs.

ddgs's own loop reports a CAPTCHA, a rate limit and an empty page alike, and falls back to engines that were
not asked for. So we run its engines one by one, and watch their replies.
"""

import json
import logging
import math
import re
from dataclasses import asdict
from functools import cache, partial
from html import escape
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote

from lxml.etree import LxmlError

from question_answering.errors import InputError, ServiceDown, ToolError
from question_answering.run import current_run
from question_answering.tools.http import (
    RUBBISH,
    gathered,
    not_understood,
    retry_after,
    stalled,
    status_error,
)
from question_answering.tools.http_manners import Service, gate_of, remembered
from question_answering.tools.pages import as_words, region_of
from question_answering.waiting import result_of, start

TIMEOUT = 6
KEEP = 300
_NAMES = {"duckduckgo": "DuckDuckGo"}
_SAFE_SEARCH = {"duckduckgo": {"kp": "1"}, "yahoo": {"vm": "r"}}  # which ddgs leaves out for these
# Unwrapped before ddgs sees them, or it would cut an address at its first "&" and let adverts in.
_WRAPPED_LINK = re.compile(r'//duckduckgo\.com/l/\?uddg=([^&"]+)[^"]*')
Row = dict[str, str]

logging.getLogger("primp").setLevel(logging.WARNING)  # ddgs's client logs each address, query and all


class Engines:
    """With an `address`, every engine's requests go there, so none leaves for the engine's own site."""

    def __init__(self, category: str, backends: tuple[str, ...], address: str | None) -> None:
        self.category = category
        self.backends = backends
        self.address = address

    def search(self, query: str, timelimit: str | None = None) -> tuple[list[Row], list[str]]:
        """The rows of the first engine that has any, and what went wrong with those before it."""
        from ddgs.engines import ENGINES

        _keep_addresses()
        known = ENGINES[self.category]
        if not self.backends or set(self.backends) - set(known):
            raise InputError(f"QA_DDG_BACKENDS must name some of: {', '.join(sorted(known))}.")
        failures: dict[str, str] = {}
        for backend in self.backends if query.strip() else ():
            if failures and current_run().seconds_left < 1:
                break
            key = (self.category, backend, self.address, query, timelimit)
            try:
                rows = remembered(key, KEEP, partial(self._ask, known[backend], query, timelimit), _size)
            except ToolError as error:
                failures[backend] = str(error)
                continue
            if rows:
                return rows, list(failures.values())
        if self.backends[0] in failures:  # an empty page from a stand-by does not show that nothing exists
            raise ServiceDown(_in_short(failures))
        return [], list(failures.values())

    def _ask(self, kind: Any, query: str, timelimit: str | None) -> list[Row]:
        from ddgs.exceptions import DDGSException

        run = current_run()
        run.check()
        service = Service(_name_of(kind.name))
        region = "-".join(region_of(query))
        if kind.name == "duckduckgo":
            region = {"kr-ko": "kr-kr", "jp-ja": "jp-jp"}.get(region, region)  # its own codes
        try:
            with gate_of(service, self.address or "").turn(patience=1):
                seconds = min(TIMEOUT, run.seconds_left)
                engine = kind(timeout=max(math.ceil(seconds), 1))
                engine.http_client = _Watched(engine.http_client.client, service, self.address, kind.name)
                engine.pre_process_html = partial(_WRAPPED_LINK.sub, lambda link: escape(unquote(link[1])))
                search = partial(engine.search, as_words(query), region, "on", timelimit)
                return [_as_row(row) for row in result_of(start(search), seconds) or []]
        except TimeoutError:
            raise stalled(service.name, seconds) from None
        except (DDGSException, LxmlError, *RUBBISH):
            raise not_understood(service.name) from None


class _Watched:
    """Takes the place of ddgs's wrapper around primp, which hides headers and reads a reply of any size."""

    def __init__(self, client: Any, service: Service, address: str | None, backend: str) -> None:
        self.client = client
        self.service = service
        self.address = address
        self.extra = _SAFE_SEARCH.get(backend, {})

    def request(self, method: str, url: str, **options: Any) -> SimpleNamespace:
        import primp

        name = self.service.name
        if "params" in options:
            options["params"] = {**options["params"], **self.extra}
        try:
            with self.client.request(method, self.address or url, stream=True, **options) as reply:
                status, wait = reply.status_code, reply.headers.get("retry-after", "")
                content = gathered(name, reply.iter_bytes())
        except primp.TimeoutError:
            raise TimeoutError from None
        except primp.PrimpError:
            raise ServiceDown(f"{name} could not be reached (no connection).") from None
        if b'class="anomaly-modal' in content:
            status = 202
        if status != 200:
            gate_of(self.service, self.address or "").close_for(retry_after(wait))
            raise status_error(name, status)
        return SimpleNamespace(status_code=status, content=content, text=content.decode(errors="replace"))


@cache
def _keep_addresses() -> None:
    """ddgs decodes every address, and so turns "%20" into "+" and "%23" into "#": another page, or none."""
    from ddgs.results import BaseResult

    BaseResult._normalizers = {**BaseResult._normalizers, "href": str, "url": str}


def _name_of(backend: str) -> str:
    return _NAMES.get(backend, backend.capitalize())


def _in_short(failures: dict[str, str]) -> str:
    """Offline, every engine fails in the same way, which one sentence can say."""
    names: dict[str, list[str]] = {}
    for backend, message in failures.items():
        names.setdefault(message.replace(_name_of(backend), "\0", 1), []).append(_name_of(backend))
    return " ".join(message.replace("\0", "/".join(alike)) for message, alike in names.items())


def _as_row(result: Any) -> Row:
    """ddgs passes on whatever a reply held."""
    return {key: value if isinstance(value, str) else "" for key, value in asdict(result).items()}


def _size(rows: list[Row]) -> int:
    return len(json.dumps(rows))
