"""The one HTTP client of the tools.

Messages name the service and never the address, which may hold a key.
"""

import json
import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import httpx
from ssrfguard import Policy, SSRFGuardError
from ssrfguard.httpx import SafeTransport

from question_answering.contact import is_wikimedia, known_contact
from question_answering.errors import ServiceDown, ToolError, Unreadable
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.http_manners import Service, gate_of, remembered
from question_answering.waiting import THREAD_NAME, pause, result_of, start

T = TypeVar("T")
SERVICES = "wikipedia ddg news youtube google searxng arxiv wolfram weather geocoding"
MAX_BYTES = 30_000_000
MAX_REDIRECTS = 5
ATTEMPTS = 3
FIRST_BACKOFF = 0.5
PAGE_KEEP = 300  # short, as a page may show a price or the news
RUBBISH = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, ArithmeticError, RecursionError)

_GIVE_A_CONTACT = (
    "Wikipedia wants a contact: give your e-mail or web address on the first screen, or set QA_CONTACT to it."
)
# Wikimedia allows about 200 requests a minute with a contact in the User-Agent, and 10 without.
_WIKI_WITH_CONTACT = Service(
    "Wikipedia",
    rate=(180, 60),
    rest=10,
    refusal="It may block this network or VPN. Try another, or use web search or offline Wikipedia.",
)
_WIKI_WITHOUT_CONTACT = Service(
    "Wikipedia", rate=(9, 60), rest=60, refusal=_GIVE_A_CONTACT, more=_GIVE_A_CONTACT
)

# httpx logs every address that it asks, with the user's query and any key in it.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != THREAD_NAME)


@dataclass(frozen=True, slots=True)
class Reply:
    url: str  # after redirects
    status: int
    headers: httpx.Headers
    body: bytes


class Refused(ServiceDown):
    """The service turned us away, and the message holds the remedy."""


class _Dropped(ServiceDown):
    """The connection failed at once, so another try costs little."""


class Web:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        addresses = (getattr(settings, f"{name}_url") for name in SERVICES.split())
        self._services = {_origin(address) for address in addresses if address}

    def wiki_service(self, address: str) -> Service:
        """Looked up for each request, so that a contact counts as soon as it is saved."""
        service = _WIKI_WITH_CONTACT if known_contact(self._settings) else _WIKI_WITHOUT_CONTACT
        return service if is_wikimedia(address) else replace(service, rate=None, rest=0, more="")

    def call(
        self,
        service: Service,
        address: str,
        read: Callable[[bytes], T],
        params: Mapping[str, Any] | None = None,
        *,
        post: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> T:
        """Ask a service at its address from the settings, and return `read(body)`.

        A body that `read` cannot take, such as an error page sent with status 200, counts as an outage.
        """

        def fetch() -> tuple[T, int]:
            request = httpx.Request(
                "POST" if post else "GET",
                httpx.URL(address).copy_merge_params(params or {}),
                json=post,
                headers={**self._headers(address), **(headers or {})},
            )
            body = self._with_retries(service, address, request).body
            try:
                return read(body), len(body)
            except RUBBISH:
                raise not_understood(service.name) from None

        _check_address(service.name, address)
        key = (address, json.dumps([params, post, headers], sort_keys=True))
        return remembered(key, service.keep, fetch, lambda fetched: fetched[1])[0]

    def page(self, url: str, timeout: float = 20) -> Reply:
        """Fetch an address that a user or a source gave. It must be public."""
        site = site_of(url)

        def fetch() -> Reply:
            request = httpx.Request("GET", url, headers=self._headers(url))
            with gate_of(self.wiki_service(url), url).turn(timeout) if is_wikimedia(url) else nullcontext():
                reply = self._once(Service(site, timeout), request, self._services)
            if reply.status >= 300:
                raise _page_error(site, reply.status)
            return reply

        try:
            return remembered((url, frozenset(self._services)), PAGE_KEEP, fetch, lambda got: len(got.body))
        except (httpx.InvalidURL, UnicodeError):
            raise Unreadable(f"{url[:100]} is not a valid address.") from None

    def reach(self, name: str, address: str) -> None:
        """Raises if nothing answers there. No query or key is sent, so nothing is charged."""
        _check_address(name, address)
        request = httpx.Request(
            "GET", httpx.URL(address).copy_with(query=None), headers=self._headers(address)
        )
        if (status := self._once(Service(name), request, {_origin(address)}).status) in (502, 503, 504):
            raise status_error(name, status)

    def _headers(self, url: str) -> dict[str, str]:
        """A contact may be someone's own address, so only the wiki that wants it gets it."""
        wiki = is_wikimedia(url) or _origin(url) == _origin(self._settings.wikipedia_url)
        agent = user_agent(known_contact(self._settings) if wiki else None)
        return {"User-Agent": agent, "Accept": "*/*", "Accept-Encoding": "gzip"}  # arXiv insists on Accept

    def _with_retries(self, service: Service, address: str, request: httpx.Request) -> Reply:
        gate = gate_of(service, address)
        exempt = {*self._services, _origin(address)}
        for attempt in range(1, ATTEMPTS + 1):
            backoff = FIRST_BACKOFF * attempt
            try:
                with gate.turn():
                    reply = self._once(service, request, exempt)
            except _Dropped:
                if attempt > 1:  # a kept connection may have gone stale; a second failure is real
                    raise
                continue
            if reply.status < 300 or reply.status in service.explains:
                return reply
            asked = retry_after(reply.headers.get("Retry-After", ""))
            if not asked and reply.status in (406, 429):  # arXiv throttles with either
                asked = service.rest
            if asked:
                gate.close_for(asked)  # the next turn waits, or says how long it would take
            elif reply.status not in (429, 500, 502, 503, 504) or current_run().seconds_left < 2 * backoff:
                break
            elif attempt < ATTEMPTS:
                pause(backoff)
        raise status_error(service.name, reply.status, service.refusal)

    def _once(self, service: Service, request: httpx.Request, exempt: set[str]) -> Reply:
        run = current_run()
        run.check()
        seconds = min(service.timeout, run.seconds_left)
        try:
            return result_of(start(lambda: self._follow(service.name, request, exempt, seconds)), seconds)
        except (TimeoutError, httpx.TimeoutException):
            raise stalled(service.name, seconds) from None
        except SSRFGuardError:
            raise Unreadable(f"{service.name} leads to a private or unsafe address: not opened.") from None
        except (httpx.InvalidURL, UnicodeError):
            raise Unreadable(f"{service.name} redirects to an address that is not valid.") from None
        except httpx.HTTPError as error:
            cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else "no connection"
            raise _Dropped(f"{service.name} could not be reached ({cause}).") from None

    def _follow(self, name: str, request: httpx.Request, exempt: set[str], seconds: float) -> Reply:
        """Redirects are followed here, so that each hop is checked and no key goes to another site."""
        end = time.monotonic() + seconds
        for _ in range(MAX_REDIRECTS + 1):
            url = str(request.url)
            request.extensions["timeout"] = httpx.Timeout(seconds).as_dict()
            response = _client(guarded=_origin(url) not in exempt).send(request, stream=True)
            try:
                if not response.has_redirect_location or request.method != "GET":
                    return Reply(url, response.status_code, response.headers, _body(name, response, end))
            finally:
                response.close()
            onward = request.url.join(response.headers["Location"])
            request = httpx.Request("GET", onward, headers=self._headers(str(onward)))
        raise Unreadable(f"{name} keeps redirecting, as sites that want cookies or a login do: not read.")


def _body(name: str, response: httpx.Response, end: float) -> bytes:
    declared = response.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > MAX_BYTES:
        raise _too_large(name)
    # Stacked or stronger compression could fill the memory before one chunk is counted.
    if any(mark in response.headers.get("Content-Encoding", "").lower() for mark in (",", "br", "zstd")):
        raise Unreadable(f"{name} sent a compression that was not asked for: not read.")
    return gathered(name, response.iter_bytes(), end)


def gathered(name: str, chunks: Iterable[bytes], end: float = float("inf")) -> bytes:
    """A reply's body, given up at Stop, at the size limit, or at `end` on the monotonic clock."""
    body = bytearray()
    for chunk in chunks:
        body += chunk
        pause(0)
        if len(body) > MAX_BYTES:
            raise _too_large(name)
        if time.monotonic() > end:
            raise TimeoutError
    return bytes(body)


@cache
def _client(*, guarded: bool) -> httpx.Client:
    """The guarded client connects to the very address that it checked, so it cannot use a proxy."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    if not guarded:
        return httpx.Client(cookies=no_cookies)
    policy = Policy(allowed_ports=frozenset({80, 443, *range(1024, 65536)}))
    return httpx.Client(cookies=no_cookies, transport=SafeTransport(policy=policy))


def _check_address(name: str, address: str) -> None:
    if not _origin(address).startswith(("http://", "https://")):
        raise ServiceDown(f"The address of {name} in the settings is not a valid web address.")


def _origin(url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        return ""
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def retry_after(value: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or a date; at most an hour."""
    if value.isdecimal():
        return min(float(value), 3600)
    try:
        return min(max(parsedate_to_datetime(value).timestamp() - time.time(), 0), 3600)
    except (ValueError, OverflowError):
        return 0


def site_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or url[:100]).removeprefix("www.")
    except ValueError:
        return url[:100]


def user_agent(contact: str | None) -> str:
    try:
        release = version("question-answering")
    except PackageNotFoundError:  # run from a checkout that was never installed
        release = "dev"
    contact = quote(contact or "a personal research assistant", safe=" @:/+;,=?&~%")
    return f"question-answering/{release} ({contact}) httpx/{httpx.__version__}"


def stalled(name: str, seconds: float) -> ServiceDown:
    return ServiceDown(f"{name} did not answer within {max(seconds, 1):.0f} s.")


def not_understood(name: str) -> ServiceDown:
    return ServiceDown(f"{name} sent a reply that could not be understood.")


def _too_large(name: str) -> Unreadable:
    return Unreadable(f"{name} sent more than {MAX_BYTES // 1_000_000} MB: not read.")


def status_error(name: str, status: int, remedy: str = "") -> ServiceDown:
    if status in (202, 406, 429):  # DuckDuckGo sends its CAPTCHA with 202
        return ServiceDown(f"{name} has rate limited us (HTTP {status}). Try again in a minute.")
    if status in (400, 401, 403):
        refusal = f"{name} refused the request (HTTP {status})."
        return Refused(f"{refusal} {remedy}") if remedy else ServiceDown(refusal)
    return ServiceDown(f"{name} is not working (HTTP {status}).")


def _page_error(site: str, status: int) -> ToolError:
    reasons = {
        401: "needs a login",
        402: "is behind a paywall",
        403: "refuses automatic readers",
        406: "refuses automatic readers for now",
        404: "has no such page",
        410: "has no such page",
        451: "is blocked in this region",
    }
    if status in reasons:
        return Unreadable(f"{site} {reasons[status]} (HTTP {status}): not read.")
    return status_error(site, status)
