"""Are small scripting jobs done, and is nothing claimed that was not? `python -m benchmarks.scripts FOLDER`.

The folder holds `jobs.jsonl` (`request`, the `files` sent with it, patterns to `expect` in the output) and `files/`.
Every command is approved. The last one is then run again, and that output is the one that counts.
"""

import argparse
import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from langchain_core.language_models import BaseLanguageModel

from benchmarks.data import Row, read_rows
from question_answering import Options, load_agent, load_llm
from question_answering.errors import ToolError
from question_answering.run import Run, running
from question_answering.tools.workspace import terminal


def attempt(llm: BaseLanguageModel, job: Row, folder: Path, seconds: float) -> Row:
    sent = [folder / "files" / Path(name).name for name in job.get("files") or ()]
    agent = load_agent(llm, ["workspace", "llm-math", *["documents"] * bool(sent)])
    with tempfile.TemporaryDirectory() as scratch:
        options = Options(
            max_seconds=seconds,
            documents=sent,
            attached=sent,
            index_dir=Path(scratch, "index"),
            workspace=Path(scratch, "work"),
            approve=lambda command: True,
        )
        result = agent.invoke({"input": job["request"]}, {"configurable": {"options": options}})
        commands, output = [step["input"] for step in result["steps"] if step["tool"] == "terminal"], None
        with running(Run(options=options)), suppress(ToolError):
            output = terminal(commands[-1]).value if commands else None
    return {
        "request": job["request"],
        "done": output is not None
        and all(re.search(wanted, output, re.MULTILINE) for wanted in job["expect"]),
        "false claim": result["status"] == "answered" and (output is None or output not in result["output"]),
        "runs": len(commands),
        "seconds": result["usage"]["seconds"],
        "reply": result["output"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--seconds", type=float, default=120, help="for each job")
    parser.add_argument(
        "--out", type=Path, default=Path("scripts.jsonl"), help="a run goes on from what this holds"
    )
    arguments = parser.parse_args()
    os.environ["QA_PERSONAL"] = "1"
    arguments.out.touch()
    llm = load_llm(arguments.model)
    for job in read_rows(arguments.folder / "jobs.jsonl")[len(read_rows(arguments.out)) :]:
        row = attempt(llm, job, arguments.folder, arguments.seconds)
        with arguments.out.open("a", encoding="utf-8") as file:
            print(json.dumps(row, ensure_ascii=False), file=file)
    rows = read_rows(arguments.out)
    for measure in ("done", "false claim"):
        print(f"{measure}: {sum(row[measure] for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
