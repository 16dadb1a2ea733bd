"""How often the first tool is the right one, with every tool switched on."""

import argparse
import os
from pathlib import Path

from langchain_core.runnables import Runnable
from langchain_core.tools import tool

from benchmarks.data import read_rows
from question_answering import Options, load_agent, load_llm
from question_answering.callbacks import EventHandler
from question_answering.errors import MalformedReply
from question_answering.events import Event, StepStarted
from question_answering.request import PUBLIC
from question_answering.research.concluding import OFFER
from question_answering.run import current_run
from question_answering.settings import load_settings
from question_answering.tools.registry import entries

SERVICES = (
    "WIKIPEDIA",
    "DDG",
    "NEWS",
    "YOUTUBE",
    "GOOGLE",
    "SEARXNG",
    "ARXIV",
    "WOLFRAM",
    "WEATHER",
    "GEOCODING",
)
WORKSPACE = {"terminal", "read_file", "save_file"}


@tool
def lookup_order(number: str) -> str:
    """Look up the status of a customer order by its number."""
    raise NotImplementedError


@tool
def convert_currency(amount: float, source: str, target: str) -> str:
    """Convert an amount between two currencies."""
    raise NotImplementedError


def _is_choice(name: str) -> bool:
    """The user's files get a look before any outside search, whatever was chosen."""
    request = current_run().request
    return name != OFFER and (name != "documents" or not request or request.task not in PUBLIC)


def first_tool(agent: Runnable, request: str) -> str:
    options, started = Options(), []

    def stop_early(event: Event) -> None:
        if isinstance(event, StepStarted) and _is_choice(event.tool):
            started.append(event.tool)
        if started or event.kind == "answer_text":
            options.stop.set()

    config = {"callbacks": [EventHandler(stop_early)], "configurable": {"options": options}}
    try:
        agent.invoke({"input": request}, config)
    except MalformedReply:  # no tool ran, which is a miss
        return "malformed"
    return started[0] if started else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument(
        "--zim", type=Path, required=True, help="any ZIM file, to switch offline-wikipedia on"
    )
    parser.add_argument("--show-misses", action="store_true")
    arguments = parser.parse_args()
    unused = dict.fromkeys(
        [*(f"QA_{name}_URL" for name in SERVICES), "QA_GOOGLE_API_KEY", "QA_WOLFRAM_APP_ID"],
        "http://127.0.0.1:9",
    )
    os.environ.update(unused, QA_ZIM_PATH=str(arguments.zim), QA_PERSONAL="1", QA_MAX_SECONDS="600")
    names = [entry.name for entry in entries(load_settings())]
    agent = load_agent(load_llm(arguments.model), names, extra_tools=[lookup_order, convert_currency])
    rows, right = read_rows(arguments.requests), 0
    for row in rows:
        picked = first_tool(agent, row["request"])
        good = picked in row["tools"] or (picked in WORKSPACE and "workspace" in row["tools"])
        right += good
        if arguments.show_misses and not good:
            print(f"{picked}, not {row['tools']}: {row['request']}")
    print(f"{right} of {len(rows)} right")


if __name__ == "__main__":
    main()
