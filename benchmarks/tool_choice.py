"""How often the first tool is the right one, with every tool switched on. No tool is run."""

import argparse
import os
from pathlib import Path

from langchain_core.tools import tool

from benchmarks.data import read_rows
from question_answering import Options, load_agent, load_llm
from question_answering.callbacks import EventHandler
from question_answering.errors import Stopped
from question_answering.events import Event, StepStarted
from question_answering.settings import load_settings
from question_answering.tools.registry import entries

WORKSPACE = {"terminal", "read_file", "save_file"}


@tool
def lookup_order(number: str) -> str:
    """Look up the status of a customer order by its number."""
    raise NotImplementedError


@tool
def convert_currency(amount: float, source: str, target: str) -> str:
    """Convert an amount between two currencies."""
    raise NotImplementedError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument(
        "--zim", type=Path, required=True, help="any ZIM file, to switch offline-wikipedia on"
    )
    parser.add_argument("--show-misses", action="store_true")
    arguments = parser.parse_args()
    unused = dict.fromkeys(["QA_GOOGLE_API_KEY", "QA_SEARXNG_URL", "QA_WOLFRAM_APP_ID"], "http://127.0.0.1:9")
    os.environ.update(unused, QA_ZIM_PATH=str(arguments.zim), QA_PERSONAL="1", QA_MAX_SECONDS="600")
    names = [entry.name for entry in entries(load_settings())]
    agent = load_agent(load_llm(arguments.model), names, extra_tools=[lookup_order, convert_currency])
    rows, right = read_rows(arguments.requests), 0
    for row in rows:
        picked = ["none"]

        def stop_at_first_step(
            event: Event, picked: list[str] = picked, options: Options = (options := Options())
        ) -> None:
            if isinstance(event, StepStarted):
                picked[0] = event.tool
                raise Stopped
            if event.kind == "answer_text":
                options.stop.set()

        config = {"callbacks": [EventHandler(stop_at_first_step)], "configurable": {"options": options}}
        agent.invoke({"input": row["request"]}, config)
        good = picked[0] in row["tools"] or (picked[0] in WORKSPACE and "workspace" in row["tools"])
        right += good
        if arguments.show_misses and not good:
            print(f"{picked[0]}, not {row['tools']}: {row['request']}")
    print(f"{right} of {len(rows)} right")


if __name__ == "__main__":
    main()
