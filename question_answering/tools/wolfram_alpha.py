"""Wolfram|Alpha's Full Results API. Its reading of the question stays with its answer."""

import json
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from langchain_core.tools import BaseTool

from question_answering.errors import ServiceDown
from question_answering.evidence.source import Findings, Source
from question_answering.messages import say
from question_answering.settings import Settings
from question_answering.tools.english import checked_english
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service
from question_answering.tools.pages import today
from question_answering.tools.reports import inline
from question_answering.traits import Traits, make_tool

NAME = "Wolfram|Alpha"
WOLFRAM = Service(NAME, timeout=15, keep=300, refusal="Check QA_WOLFRAM_APP_ID.")
TRAITS = Traits(
    examples=("Convert 12 knots to km/h", "density of copper", "Integrate x^2 sin x", "에탄올의 끓는점은?"),
    argument_examples=(
        ("Ask Wolfram how many pints go into 3.5 litres", '{"query": "3.5 litres in pints"}'),
        ("x^3 ln x를 미분해줘", '{"query": "derivative of x^3 ln x"}'),
    ),
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)
    key = settings.wolfram_app_id.get_secret_value().strip() if settings.wolfram_app_id else ""

    def wolfram_alpha(query: str) -> Findings:
        """Unit conversions, physical constants, science data, calculus.

        The query is in English.
        """
        asked, notes = checked_english(query, NAME)
        params = {"appid": key, "input": asked[:400], "format": "plaintext", "output": "json"}
        pods = web.call(WOLFRAM, settings.wolfram_url, partial(_pods, key=key), params)
        reading = next((pod["text"] for pod in pods if pod["id"] == "Input"), asked)
        results = sorted(
            (pod for pod in pods if pod["id"] != "Input"), key=lambda pod: not pod.get("primary")
        )
        if not results:
            return Findings(notes=(*notes, say("Wolfram|Alpha has no answer for “{query}”.", query=asked)))
        source = Source(
            f"{NAME}: {reading}",
            f"https://www.wolframalpha.com/input?{urlencode({'i': asked})}",
            "\n".join(f"{reading}, {pod['title']}: {pod['text']}" for pod in results),
            retrieved=today().isoformat(),
        )
        if not results[0].get("primary"):  # a page of facts, to be read like any other
            return Findings(
                (source,), notes=(*notes, say("Wolfram|Alpha read this as “{reading}”.", reading=reading))
            )
        value = results[0]["text"]
        result = f"{reading} = {value}"
        return Findings(
            (replace(source, text=result),), value, report=f"{inline(result)} [1]", notes=tuple(notes)
        )

    return [make_tool("wolfram-alpha", wolfram_alpha, TRAITS)]


def _pods(body: bytes, key: str) -> list[dict[str, Any]]:
    result = json.loads(body)["queryresult"]
    if error := result.get("error"):
        cause = str(error.get("msg", "")) if isinstance(error, dict) else "no reason given"
        remedy = WOLFRAM.refusal if "appid" in cause.lower() else ""
        raise ServiceDown(f"{NAME} refused the request ({cause.replace(key, '…')[:100]}). {remedy}".strip())
    pods = [
        {**pod, "id": pod["id"], "title": pod["title"].strip(), "text": _text(pod)}
        for pod in result.get("pods", [])
    ]
    return [pod for pod in pods if pod["text"]]


def _text(pod: dict[str, Any]) -> str:
    lines = (line for part in pod.get("subpods", []) for line in (part.get("plaintext") or "").splitlines())
    return "; ".join(" ".join(line.replace(" | ", ": ").split()) for line in lines if line.strip())
