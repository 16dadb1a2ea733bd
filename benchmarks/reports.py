"""Reports beside the same model's plain retrieve-then-read, in random order, for a reader to judge blind."""

import argparse
import json
import random
import re
import time
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseLanguageModel

from benchmarks.data import Row, read_rows
from question_answering import Options, load_agent, load_llm
from question_answering.asking import Role
from question_answering.callbacks import EventHandler
from question_answering.events import AnswerText, Event
from question_answering.evidence.ranking import Evidence, choose
from question_answering.evidence.source import Source
from question_answering.files.readers import read_file
from question_answering.llm.bound import bind
from question_answering.llm.judges import LocalJudges
from question_answering.request import Request, Task
from question_answering.run import Run, running
from question_answering.settings import load_settings
from question_answering.tools.registry import load_tools

PLAIN = Role("plain", "Do what the request asks, from the passages, in the request's language. Use headings.")
TOOLS = ["wikipedia", "ddg-search"]
READ, WRITTEN = 800, 520  # tokens


def ours(llm: BaseLanguageModel, row: Row) -> Row:
    started, sections = time.monotonic(), []

    def note(event: Event) -> None:
        if isinstance(event, AnswerText) and "### " in event.text:
            sections.append(round(time.monotonic() - started))

    options = Options(documents=[Path(row["files"])] if "files" in row else [])
    agent = load_agent(llm, ["documents"] if options.documents else TOOLS, "report")
    config: Any = {"callbacks": [EventHandler(note)], "configurable": {"options": options}}
    return {**agent.invoke({"input": row["request"]}, config), "sections_began": sections}


def plain(llm: BaseLanguageModel, row: Row, queries: list[str]) -> str:
    """It gets all that our searches found, and our ranker to choose from that."""
    request, settings, evidence = row["request"], load_settings(), Evidence()
    run = Run(
        judges=LocalJudges(settings),
        request=Request(request, Task.COMPOSE, request, row.get("language", "en")),
    )
    with running(run):
        if "files" in row:
            for path in sorted(Path(row["files"]).iterdir()):
                evidence.add(Source(path.name, "", text) for text in read_file(path).parts.values())
        else:
            for tool in load_tools(TOOLS, settings):
                evidence.add(source for query in queries for source in tool.invoke(query).sources)
        passages = [entry.excerpt.in_context for entry in choose(evidence.rank(request), READ)]
        reply = bind(llm, run).ask(PLAIN, "\n".join([*passages, f"Request: {request}"]), max_tokens=WRITTEN)
    # A sentence that the limit cut would give the baseline away.
    return re.sub(r"(?s)(?<=[.!?])\s[^.!?]*$", "", reply.text) if reply.cut else reply.text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "requests", type=Path, help="JSON lines with `request`, and perhaps `files`, `model`, `language`"
    )
    parser.add_argument("out", type=Path, help="a folder for the pairs and the quotes")
    parser.add_argument(
        "key", type=Path, help="which is ours, and the runs so far; a later run goes on from it"
    )
    parser.add_argument("--only", type=int, help="the number of one request")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    key = json.loads(arguments.key.read_text("utf-8")) if arguments.key.exists() else {}
    for number, row in enumerate(read_rows(arguments.requests), 1):
        done = key.setdefault(str(number), {"ours": random.choice("ab")})
        if "plain" in done or arguments.only not in (None, number):
            continue
        llm = load_llm(row.get("model", "smollm3-3b"))
        if "report" not in done:
            done["report"] = ours(llm, row)
            arguments.key.write_text(json.dumps(key, ensure_ascii=False, indent=1), "utf-8")
        report = done["report"]
        done["plain"] = plain(llm, row, list(dict.fromkeys(step["input"] for step in report["steps"])))
        arguments.key.write_text(json.dumps(key, ensure_ascii=False, indent=1), "utf-8")
        for letter in "ab":  # without citation marks, which would give ours away
            text = re.sub(r" ?\[\d+\]", "", report["output"] if letter == done["ours"] else done["plain"])
            (arguments.out / f"{number}-{letter}.md").write_text(
                f"Request: {row['request']}\n\n{text}\n", "utf-8"
            )
        quotes = "\n".join(f"> [{s['n']}] {s['title']}: {s['quote']}" for s in report["sources"])
        (arguments.out / "quotes").mkdir(exist_ok=True)
        (arguments.out / "quotes" / f"{number}.md").write_text(f"{report['output']}\n\n{quotes}\n", "utf-8")
        print(number, report["status"], report["usage"], report["sections_began"], flush=True)


if __name__ == "__main__":
    main()
