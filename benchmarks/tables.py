"""Questions about tables: `python -m benchmarks.tables FOLDER [--plain]`, or `--million` for the time of a total.

FOLDER holds `questions.jsonl` (`question`, `answers`, `table`) and the files, under `tables/`.
"""

import argparse
import csv
import random
import re
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.data import read_rows
from benchmarks.scoring import normalise
from question_answering import load_llm
from question_answering.asking import Reply, Role
from question_answering.errors import ToolError
from question_answering.events import PromptSent
from question_answering.files.index import File
from question_answering.llm.bound import bind
from question_answering.llm.judges import LocalJudges
from question_answering.run import Run, current_run, running
from question_answering.settings import load_settings
from question_answering.tools.tables import answer

_PLAIN = Role(
    "plain-sql", "Write one SQLite query on the table t that answers the question. Reply with only the query."
)


def file_at(path: Path) -> File:
    return File(0, bytes(path), str(path.stat().st_mtime_ns), path.name, path.stem, 1, "", "")


def product(question: str, path: Path) -> list[list[str]]:
    """The rows that the answer shows."""
    try:
        found = answer(question, [file_at(path)], load_settings())
    except ToolError:
        return []
    body = found.report.split("\n\n")[0] if found and found.report else ""
    if body.startswith("|"):
        return [line[2:-2].split(" | ") for line in body.split("\n")[2:]]
    return [re.findall(r": \*\*(.*)\*\*", body)] if body else []


def plain(question: str, path: Path) -> list[list[str]]:
    """One unconstrained query, from the header and three rows."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    names = [name if name and header.count(name) == 1 else f"{name}{at}" for at, name in enumerate(header)]
    create = "CREATE TABLE t (" + ", ".join('"' + name.replace('"', "") + '" NUMERIC' for name in names) + ")"
    sample = "\n".join(" | ".join(row) for row in rows[:3])
    prompt = f"{create}\n{sample}\nQuestion: {question}"
    reply = current_run().model.ask(
        _PLAIN, prompt, max_tokens=150, lead="SELECT", on_text=lambda text: ";" in text
    )
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute(create)
            whole = [[cell or None for cell in row] for row in rows if len(row) == len(names)]
            db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", whole)
            found = db.execute("SELECT" + re.split(";|```|\n\n", reply.text)[0]).fetchmany(100)
        except sqlite3.Error:
            return []
    return [[str(cell) for cell in row] for row in found]


def same(cell: str, truth: str) -> bool:
    """Numbers agree to the truth's last digit, whatever their units."""
    given, wanted = (re.fullmatch(r"[$€£₩+]?(-?[\d,]*\.?\d+) ?[%a-z가-힣]*", text) for text in (cell, truth))
    if given and wanted:
        places = len(wanted[1].partition(".")[2])
        gap = abs(float(given[1].replace(",", "")) - float(wanted[1].replace(",", "")))
        return gap <= (0.5001 * 0.1**places if places else 1e-6)
    return normalise(cell) == normalise(truth)


def is_right(rows: list[list[str]], truths: list[str]) -> bool:
    """Every truth is shown, and no row is without one."""
    return all(any(same(cell, truth) for row in rows for cell in row) for truth in truths) and all(
        any(same(cell, truth) for cell in row for truth in truths) for row in rows
    )


def score(options: argparse.Namespace) -> None:
    llm = load_llm(options.model)
    questions = read_rows(options.folder / "questions.jsonl")[options.start : options.end]
    right = silent = 0
    started = time.process_time()
    for row in questions:
        events: list[Any] = []
        run = Run(row["question"], emit=events.append, judges=LocalJudges(load_settings()))
        run.bound_model = bind(llm, run)
        with running(run):
            rows = (plain if options.plain else product)(
                row["question"], options.folder / "tables" / row["table"]
            )
        good = is_right(rows, row["answers"])
        right, silent = right + good, silent + (not rows)
        print(row["id"], "right" if good else "wrong" if rows else "none", flush=True)
        if options.show:
            replies = [event.reply for event in events if isinstance(event, PromptSent)]
            print(
                f"  {row['question']} {row['answers']} {str(rows[:4])[:150]}",
                *replies,
                sep="\n    ",
                flush=True,
            )
    seconds = (time.process_time() - started) / len(questions)
    print(f"{right} right, {silent} unanswered, of {len(questions)}; {seconds:.1f} s of CPU each")


def million() -> None:
    import resource

    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.csv")
        with path.open("w") as file:
            file.write("id,date,city,item,units,price\n")
            for n in range(1_000_000):
                day, city = (
                    f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}",
                    chance.choice(["Seoul", "Busan", "Daegu"]),
                )
                file.write(f"{n},{day},{city},item {n % 500},{n % 9},{chance.uniform(1, 9999):.2f}\n")
        model: Any = SimpleNamespace(ask=lambda *_, **__: Reply("SELECT SUM(price) FROM orders;"))
        for turn in ("first", "second"):
            started = time.process_time()
            with running(Run(bound_model=model)):
                total = product("What is the total price?", path)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{turn}: {total[0][0]} in {time.process_time() - started:.2f} s of CPU, at most {peak} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--end", type=int, default=100)
    for flag in ("--plain", "--show", "--million"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    if options.million:
        million()
    elif options.folder:
        score(options)
    else:
        parser.error("give a folder, or --million")


if __name__ == "__main__":
    main()
