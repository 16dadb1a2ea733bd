"""One loopback server that stands in for every outside service, and for the pages that they point to."""

import json
import re
import socket
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from select import select
from urllib.parse import parse_qsl, unquote, urlsplit

SERVICES = (
    "wikipedia",
    "ddg",
    "news",
    "youtube",
    "google",
    "searxng",
    "arxiv",
    "wolfram",
    "weather",
    "geocoding",
)
KEY = "KEY-THAT-MUST-STAY-SECRET"
CONTACT = "ops@example.org"
FACT = "The Alder lighthouse was built by Maren Voss in 1871."


@dataclass
class Response:
    body: str | bytes | dict = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    stall: bool = False  # until the client hangs up
    reset: bool = False  # the connection breaks halfway through the body


@dataclass
class Seen:
    path: str
    params: dict
    headers: dict
    time: float = field(default_factory=time.monotonic)


ERROR_PAGE = Response("<html><body><h1>Service unavailable</h1></body></html>", 503)
RATE_LIMIT = Response("<html><body>Too many requests</body></html>", 429, {"Retry-After": "600"})
CAPTCHA = Response('<html><body><div class="anomaly-modal__title">Select the ducks</div></body></html>', 202)
STALL = Response(stall=True)


def article(title, *paragraphs, head=""):
    filler = [
        f"{title}, part {n}: {title} has more to tell its patient readers of {title}." for n in range(12)
    ]
    body = "".join(f"<p>{escape(text)}</p>" for text in (*paragraphs, *filler))
    return f"<html><head><title>{title}</title>{head}</head><body><article>{body}</article></body></html>"


def paper(number="2401.00001v1", title="Lighthouse optics", abstract=FACT, published=None):
    day = published or date.today() - timedelta(days=30)
    return (
        f"<entry><id>http://arxiv.org/abs/{number}</id><title>{escape(title)}</title>"
        f"<summary>{escape(abstract)}</summary><published>{day}T10:00:00Z</published>"
        "<author><name>Ada Lind</name></author><author><name>Bo Park</name></author></entry>"
    )


def feed(*entries):
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(entries)}</feed>'


def pod(title, text, **more):
    return {"title": title, "id": title.split()[0], "subpods": [{"title": "", "plaintext": text}], **more}


class Services:
    """`replies[path]` overrides a path: a reply, a list used in order (the last repeats), or a function."""

    def __init__(self, url):
        self.url = url
        self.seen: list[Seen] = []
        self.empty = False
        self.lets_strangers_in = False  # as Wikipedia does for some clients that give no contact
        self.arxiv_gap = 0  # seconds between requests; arXiv's own is 3
        self.hits = [("Alder lighthouse", f"{url}/alder", "A lighthouse on the north coast.")]
        self.replies = {"/alder": article("Alder lighthouse", FACT)}

    def environment(self):
        addresses = {f"QA_{name.upper()}_URL": f"{self.url}/{name}" for name in SERVICES}
        return {**addresses, "QA_GOOGLE_API_KEY": KEY, "QA_WOLFRAM_APP_ID": KEY, "QA_CONTACT": CONTACT}

    def asked(self, path):
        return [seen.params for seen in self.seen if seen.path == path]

    def answer(self, seen):
        self.seen.append(seen)
        if refusal := self._by_the_rules(seen):
            return refusal
        reply = self.replies.get(seen.path)
        if isinstance(reply, list):
            reply = reply[min(len(self.asked(seen.path)), len(reply)) - 1]
        elif callable(reply):
            reply = reply(seen.params)
        if reply is None and (name := seen.path[1:]) in SERVICES:
            reply = getattr(self, name)(seen.params)
        if reply is None:
            return Response("Not found", 404)
        return reply if isinstance(reply, Response) else Response(reply)

    def _by_the_rules(self, seen):
        """What Wikimedia and arXiv ask of every client."""
        ages = [seen.time - earlier.time for earlier in list(self.seen)[:-1] if earlier.path == seen.path]
        if seen.path == "/wikipedia" or seen.path.endswith("/w/api.php"):
            named = re.search(r"\w@\w[\w.-]*\.\w|https?://\w|User:\w", seen.headers.get("User-Agent", ""))
            if not named and not self.lets_strangers_in:
                return Response("Please respect our robot policy", 403)
            if sum(age < 60 for age in ages) >= (200 if named else 10):
                return Response("Too many requests", 429, {"Retry-After": "60"})
        if seen.path == "/arxiv" and (
            "Accept" not in seen.headers or any(age < self.arxiv_gap for age in ages)
        ):
            return Response("", 406)
        return None

    def _found(self, rows):
        return [] if self.empty else rows

    def wikipedia(self, params):
        if params["action"] == "parse":
            text = f'<div class="mw-parser-output"><p>{FACT}</p></div>'
            return {"parse": {"title": params["page"], "pageid": 1, "text": text, "properties": {}}}
        hits = self._found([{"ns": 0, "title": "Alder lighthouse", "pageid": 1}])
        return {"batchcomplete": True, "query": {"searchinfo": {"totalhits": len(hits)}, "search": hits}}

    def ddg(self, params):
        if "p" in params:
            row = (
                '<div><div class="compTitle"><a href="{1}"><h3>{0}</h3></a></div><div><p>{2}</p></div></div>'
            )
        else:
            row = (
                '<div class="links_main result__body"><h2 class="result__title"><a href="{1}">{0}</a></h2>'
                '<a class="result__snippet" href="{1}">{2}</a></div>'
            )
        rows = "".join(row.format(*map(escape, hit)) for hit in self._found(self.hits))
        return f"<html><body>{rows}</body></html>"

    def news(self, params):
        if "vqd" not in params:
            return '<html><body><script>vqd="4-1"</script></body></html>'
        moment = int(datetime.now(UTC).timestamp())
        rows = [
            {"date": moment, "title": title, "url": url, "excerpt": text} for title, url, text in self.hits
        ]
        return {"results": self._found(rows)}

    def youtube(self, params):
        if "vqd" not in params:
            return self.news(params)
        details = {"duration": "4:05", "published": "2024-05-06T07:08:09.0000000", "uploader": "Maren Voss"}
        rows = [
            {"title": "Not on YouTube", "content": "https://videos.example/1", **details},
            *(
                {"title": f"Lighthouse [{n}]", "content": f"https://www.youtube.com/watch?v={n}", **details}
                for n in "789"
            ),
        ]
        return {"results": self._found(rows)}

    def google(self, params):
        rows = [
            {"title": title, "link": url, "snippet": text, "date": "Mar 4, 2024"}
            for title, url, text in self.hits
        ]
        return {"searchParameters": params, "organic": self._found(rows)}

    def searxng(self, params):
        rows = [
            {"title": title, "url": url, "content": text, "publishedDate": None}
            for title, url, text in self.hits
        ]
        return {"results": self._found(rows), "unresponsive_engines": []}

    def arxiv(self, params):
        return feed(*self._found([paper()]))

    def wolfram(self, params):
        if self.empty:
            return {"queryresult": {"success": False, "error": False, "numpods": 0}}
        pods = [
            pod("Input interpretation", "Moon | average radius"),
            pod("Result", "1737.4 km", primary=True),
        ]
        return {"queryresult": {"success": True, "error": False, "numpods": 2, "pods": pods}}

    def geocoding(self, params):
        towns = [
            {
                "name": "Paris",
                "latitude": 48.85,
                "longitude": 2.35,
                "country": "France",
                "country_code": "FR",
            },
            {
                "name": "Paris",
                "latitude": 33.66,
                "longitude": -95.56,
                "country_code": "US",
                "admin1": "Texas",
            },
        ]
        return {"generationtime_ms": 0.5} if self.empty else {"results": towns}

    def weather(self, params):
        days = [str(date(2026, 3, 4) + timedelta(days=n)) for n in range(16)]  # from a Wednesday
        return {
            "current_units": {"time": "iso8601", "temperature_2m": "°C", "weather_code": "wmo code"},
            "current": {"time": "2026-03-04T21:00", "temperature_2m": 7.5, "weather_code": 3},
            "daily_units": {"time": "iso8601", "temperature_2m_max": "°C", "weather_code": "wmo code"},
            "daily": {
                "time": days,
                "temperature_2m_max": [10.0 + n for n in range(16)],
                "weather_code": [61] * 16,
            },
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        params = dict(parse_qsl(parts.query, keep_blank_values=True))
        if sent := self.rfile.read(int(self.headers.get("Content-Length", 0))).decode():
            params |= json.loads(sent) if sent.startswith("{") else dict(parse_qsl(sent))
        path = unquote(parts.path).replace("/searxng/search", "/searxng")
        reply = self.server.services.answer(Seen(path, params, dict(self.headers)))
        if reply.stall:
            while not (self.server.closing.is_set() or select([self.connection], [], [], 0.05)[0]):
                pass
            return
        body = json.dumps(reply.body) if isinstance(reply.body, dict) else reply.body
        kinds = {dict: "application/json", str: "text/html; charset=utf-8", bytes: "application/octet-stream"}
        self.send_response(reply.status)
        for name, value in {"Content-Type": kinds[type(reply.body)], **reply.headers}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the client may have given up
            self.end_headers()
            sent = body.encode(errors="replace") if isinstance(body, str) else body
            self.wfile.write(sent[: len(sent) // 2] if reply.reset else sent)
            if reply.reset:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.rfile.close()
                self.connection.close()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *args):
        pass


@contextmanager
def serving() -> Iterator[Services]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.services = Services(f"http://127.0.0.1:{server.server_port}")
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.services
        finally:
            server.closing.set()
            server.shutdown()
