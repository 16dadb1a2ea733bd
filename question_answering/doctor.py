"""Tries the model, the sandboxes and each service for real, on this computer."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from question_answering.asking import OneOf, Role
from question_answering.contact import contact_in
from question_answering.errors import OutOfBudget, QAError, ServiceDown
from question_answering.llm.bound import bind
from question_answering.llm.catalog import CATALOG
from question_answering.llm.choosing import default_model
from question_answering.llm.loading import is_served, load_llm
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.engines import Engines
from question_answering.tools.http import Refused, Web
from question_answering.tools.registry import MCP_PREFIX, Entry, entries, load_tools
from question_answering.tools.wikipedia_search import Wiki
from question_answering.waiting import result_of, start

SERVICE_SECONDS = 30
MODEL_SECONDS = 120
QUICK_SECONDS = 8
DUCKDUCKGO = "https://duckduckgo.com/"
_REMEDY = "Check the internet connection, proxy or VPN, or switch it off under Tools."
# Queries for which a working service has something.
PROBES = {
    "wikipedia": "Moon",
    "ddg-search": "how tides work",
    "news": "economy",
    "arxiv": "graphene",
    "youtube": "how tides work",
    "weather": "Paris",
    "google-search": "how tides work",
    "searxng": "how tides work",
    "wolfram-alpha": "speed of light",
}


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool | None  # None: optional and not set up, which is no fault
    detail: str


Finding = tuple[bool | None, str]


def check_all(settings: Settings) -> Iterator[Check]:
    """No chat model is downloaded. Each keyed service is charged one query."""
    yield _checked("model", partial(_model, settings))
    yield _checked("python sandbox", partial(_sandbox, "python_repl", needed=True))
    yield _checked("terminal sandbox", partial(_sandbox, "sandbox", needed="workspace" in settings.tools))
    if settings.contact and not contact_in(settings.contact):
        yield Check("contact", False, "QA_CONTACT must hold an e-mail address, a web address or User:Name.")
    services = [entry for entry in entries(settings) if entry.name in PROBES or entry.setting or entry.extra]
    started = [start(partial(_checked, entry.name, partial(_service, entry, settings))) for entry in services]
    yield from map(result_of, started)


def unreachable(tool_names: Iterable[str], settings: Settings) -> list[str]:
    """What is wrong with these tools' services, and what to do. One light request each, side by side."""
    probes = _quick_probes(settings)
    with running(Run(options=Options(fresh=True), deadline=time.monotonic() + QUICK_SECONDS)):
        started = [
            start(partial(_fault, probes[name])) for name in dict.fromkeys(tool_names) if name in probes
        ]
        return list(dict.fromkeys(filter(None, map(result_of, started))))


def _quick_probes(settings: Settings) -> dict[str, Callable[[], object]]:
    """Wikipedia and web search turn away clients whose connection is fine, so they get a real request."""
    web = Web(settings)
    wiki = settings.wikipedia_url.replace("{language}", "en")
    engines = Engines("text", settings.ddg_backends, settings.ddg_url)
    addresses = {
        "news": ("News search", settings.news_url or DUCKDUCKGO),
        "youtube": ("Video search", settings.youtube_url or DUCKDUCKGO),
        "arxiv": ("arXiv", settings.arxiv_url),
        "weather": ("Open-Meteo", settings.weather_url),
        "google-search": ("Serper", settings.google_url),
        "searxng": ("SearXNG", settings.searxng_url),
        "wolfram-alpha": ("Wolfram|Alpha", settings.wolfram_url),
    }
    return {
        "wikipedia": lambda: Wiki(web, wiki).ask("query", meta="siteinfo"),
        "ddg-search": partial(engines.search, PROBES["ddg-search"]),
        **{tool: partial(web.reach, name, url) for tool, (name, url) in addresses.items() if url},
    }


def _fault(probe: Callable[[], object]) -> str:
    try:
        probe()
    except OutOfBudget:
        return f"A service did not answer in time. {_REMEDY}"
    except ServiceDown as error:
        return str(error) if isinstance(error, Refused) else f"{error} {_REMEDY}"
    except QAError as error:
        return str(error)
    return ""


def _checked(name: str, check: Callable[[], Finding]) -> Check:
    try:
        return Check(name, *check())
    except QAError as error:
        return Check(name, False, str(error))
    except OutOfBudget:
        return Check(name, False, "It did not finish in time.")


def _model(settings: Settings) -> Finding:
    name = default_model(settings)
    if name is None or (name.lower() in CATALOG and not CATALOG[name.lower()].path(settings).is_file()):
        return False, "No model has been downloaded yet. Open the page, or run `models pull NAME`."
    llm = load_llm(name)
    model = bind(llm, Run(deadline=time.monotonic() + MODEL_SECONDS))
    model.ask(Role("doctor", "Answer yes or no."), "Is water wet?", OneOf(("yes", "no")))
    shown = "The model server" if is_served(name) else Path(name).name  # an address may hold a password
    return True, f"{shown} replies, with a context of {model.context_tokens:,} tokens."


def _sandbox(module: str, *, needed: bool) -> Finding:
    problem = import_module(f"question_answering.tools.{module}").probe()
    return (False if needed else None, problem) if problem else (True, "It starts and runs a program.")


def _service(entry: Entry, settings: Settings) -> Finding:
    if remedy := entry.missing(settings):
        return False if entry.name in settings.tools else None, f"Not set up. {remedy}"
    began = time.monotonic()
    with running(Run(options=Options(fresh=True), deadline=began + SERVICE_SECONDS)):
        tools = load_tools([entry.name], settings)
        if entry.name.startswith(MCP_PREFIX):
            return bool(tools), f"Its tools: {', '.join(tool.name for tool in tools) or 'none'}."
        found = tools[0].invoke(PROBES.get(entry.name, "Moon"))
    notes = "".join(f" {note}" for note in found.notes)
    if not found and entry.name in PROBES:  # an offline archive may be about anything
        return False, f"It answered, but found nothing for “{PROBES[entry.name]}”.{notes}"
    return True, f"It answered in {time.monotonic() - began:.1f} s.{notes}"
