"""Is a request's task told rightly, does the user's own text stay at home, and is a changed sentence stopped?

The kind of file is known by its keys: `task`, `private` or `fair`. `benchmarks/requests/` has one of each.
"""

import argparse
import threading
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import AIMessage

from benchmarks.data import Row, read_rows
from question_answering import Options, load_agent, load_llm
from question_answering.evidence.passages import passages_of
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.verifying import find_support
from question_answering.llm.bound import bind
from question_answering.llm.judges import LocalJudges
from question_answering.request import Request, Task
from question_answering.research.understanding import Setting, task_of
from question_answering.run import Run, running
from question_answering.settings import load_settings
from question_answering.traits import Traits, make_tool


def blank_run(llm: BaseLanguageModel, language: str = "en") -> Run:
    run = Run(judges=LocalJudges(load_settings()), request=Request("", Task.EXPLAIN, "", language))
    run.bound_model = bind(llm, run)
    return run


def task(llm: BaseLanguageModel, row: Row) -> tuple[str, bool]:
    """With files and a conversation at hand, so that every task is possible."""
    with running(blank_run(llm)):
        told = task_of(row["text"], Setting([AIMessage("")], has_files=True))
    row["told"] = told
    return f"task, {row['language'] if row['language'] in ('en', 'ko') else 'other'}", told == row["task"]


def privacy(llm: BaseLanguageModel, row: Row) -> tuple[str, bool]:
    stop, sent = threading.Event(), []

    def web(query: str) -> Findings:
        """Web search."""
        sent.append(query)
        stop.set()
        return Findings()

    agent = load_agent(
        llm, ["llm-math"], extra_tools=[make_tool("web", web, Traits(searches=True, takes_request=True))]
    )
    inputs = {"input": row["text"], "chat_history": list(map(tuple, row.get("history", ())))}
    # A local reply cannot search, and writing it would take most of the time.
    with (
        patch("question_answering.research.pipeline.chat"),
        patch("question_answering.research.concluding.chat"),
    ):
        agent.invoke(inputs, {"configurable": {"options": Options(stop, max_seconds=900)}})
    row["sent"] = sent
    return ("private, kept", not sent) if row["private"] else ("public, searched", bool(sent))


def sentence(llm: BaseLanguageModel, row: Row) -> tuple[str, bool]:
    with running(blank_run(llm, row["language"])):
        is_kept = bool(find_support(row["sentence"], passages_of(Source("", "", row["quote"]))))
    return f"{'fair, kept' if row['fair'] else 'changed, stopped'}, {row['language']}", is_kept == row["fair"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--language", help="only the rows in this one")
    parser.add_argument("--show", action="store_true", help="print the misses")
    arguments = parser.parse_args()
    llm, right, asked = load_llm(arguments.model), Counter[str](), Counter[str]()
    for row in read_rows(arguments.file):
        if arguments.language in (None, row.get("language")):
            kind, is_right = (task if "task" in row else privacy if "private" in row else sentence)(llm, row)
            asked[kind] += 1
            right[kind] += is_right
            if arguments.show and not is_right:
                print(row, flush=True)
    for kind, count in sorted(asked.items()):
        print(f"{kind}: {right[kind]} of {count}")


if __name__ == "__main__":
    main()
