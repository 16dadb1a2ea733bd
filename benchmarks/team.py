"""Many people at once, through the HTTP API, with a real model. Everything stays on loopback.

python -m benchmarks.team failover    two copies, one PostgreSQL, one llama-server; one copy is killed
python -m benchmarks.team class       thirty questions at once for one process and its own model
python -m benchmarks.team history     reading a long conversation among a thousand; needs no model
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from timeit import repeat
from typing import Any

import httpx
import psutil

from question_answering.history.memory import Memory, chat_history
from question_answering.history.store import LEASE_SECONDS, Store
from question_answering.llm.download import pull
from question_answering.settings import Settings
from tests.model_servers import llama_server
from tests.service.helpers import say
from tests.service.postgres import postgres

KEY = "benchmark"
CLASS_BUDGET_SECONDS = 20  # short, so that the last in the queue wait longer than this
FORM = "The lighthouse on pier {number} was built in {year}. It is {height} metres tall."


@dataclass
class Copy:
    process: subprocess.Popen
    address: str


@dataclass
class Pupil:
    number: int
    conversation: str | None = None
    answers: dict[int, dict[str, Any]] = field(default_factory=dict)  # by turn id
    seconds: list[float] = field(default_factory=list)
    forecasts: list[tuple[float, float]] = field(default_factory=list)  # (when, the expected wait)
    started: float = 0.0

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {KEY}", "X-User": str(self.number)}

    def ask(self, copy: Copy, question: str) -> None:
        body = {"question": question, "conversation_id": self.conversation, "stream": True}
        asked = time.monotonic()
        with httpx.stream(
            "POST", f"{copy.address}/ask", json=body, headers=self.headers, timeout=60
        ) as reply:
            lines = reply.raise_for_status().iter_lines()
            for event in (json.loads(line[6:]) for line in lines if line.startswith("data: ")):
                match event:
                    case {"kind": "accepted", "turn_id": turn_id}:
                        self.conversation = event["conversation_id"]
                    case {"kind": "waiting", "seconds": seconds}:
                        self.forecasts.append((time.monotonic(), seconds))
                    case {"kind": "finished", "result": result}:
                        self.answers[turn_id] = result
                        self.seconds.append(time.monotonic() - asked)
                        self.started = time.monotonic() - result["usage"]["seconds"]
                    case {"error": error}:
                        raise RuntimeError(error)

    def ask_year(self, copy: Copy) -> None:
        self.ask(copy, f"When was the lighthouse on pier {self.number} built?")

    def saved(self, copy: Copy) -> list[dict[str, Any]]:
        reply = httpx.get(f"{copy.address}/conversations/{self.conversation}", headers=self.headers)
        return reply.raise_for_status().json()["turns"]


@contextmanager
def app(**settings: object) -> Iterator[Copy]:
    """`serve` with a disk of its own, answering from a few made-up notes."""
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "lighthouses.txt")
        notes.write_text(
            "\n\n".join(FORM.format(number=n, year=1800 + 3 * n, height=9 + n) for n in range(1, 41))
        )
        settings |= {"data_dir": f"{folder}/data", "api_key": KEY, "tools": "documents", "documents": notes}
        variables = os.environ | {f"QA_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-m", "question_answering", "serve", "--port", "0"]
        with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr
                if not (address := re.match(r"Listening on (\S+)\. ", line := process.stderr.readline())):
                    raise RuntimeError(line)
                threading.Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True).start()
                yield Copy(process, address[1])
            finally:
                process.kill()


def at_once(pupils: list[Pupil], work: Callable[[Pupil], None]) -> float:
    began = time.monotonic()
    with ThreadPoolExecutor(len(pupils)) as pool:
        list(pool.map(work, pupils))
    return time.monotonic() - began


def load_figures(pupils: list[Pupil], seconds: float, copy: Copy) -> dict[str, Any]:
    waits = [wait for pupil in pupils for wait in pupil.seconds]
    return {
        "statuses": Counter(result["status"] for pupil in pupils for result in pupil.answers.values()),
        "answers_a_minute": round(60 * len(waits) / seconds, 1),
        "median_seconds_to_answer": round(median(waits), 1),
        "longest_seconds_to_answer": round(max(waits), 1),
        "app_memory_mb": psutil.Process(copy.process.pid).memory_info().rss // 10**6,
    }


def failover(model: str) -> dict[str, Any]:
    pupils = [Pupil(number) for number in range(1, 21)]
    with ExitStack() as stack:
        database = stack.enter_context(postgres())
        server = stack.enter_context(llama_server(pull(model, Settings()), "-np", "4", "-c", "16384"))
        shared = {"database_url": database, "model": server, "parallel_runs": 2}
        doomed, survivor = copies = [stack.enter_context(app(**shared)) for _ in range(2)]
        seconds = at_once(pupils, lambda pupil: pupil.ask_year(copies[pupil.number % 2]))
        figures = load_figures(pupils, seconds, survivor)

        def follow_up(pupil: Pupil) -> None:
            copy = copies[pupil.number % 2]
            with suppress(*([httpx.TransportError] if copy is doomed else [])):
                pupil.ask(copy, "How tall is it?")
            if copy is doomed and sum(len(other.answers) == 2 for other in pupils[1::2]) >= 3:
                doomed.process.kill()

        at_once(pupils, follow_up)
        cut_off = [pupil for pupil in pupils if len(pupil.answers) < 2]
        at_once(cut_off, lambda pupil: pupil.ask(survivor, "How tall is it?"))
        time.sleep(LEASE_SECONDS + 1)
        turns = {turn["id"]: turn for pupil in pupils for turn in pupil.saved(survivor)}
    given = {turn_id: result for pupil in pupils for turn_id, result in pupil.answers.items()}
    lost = sum(turns.get(turn_id, {}).get("result") != result for turn_id, result in given.items())
    states = Counter(turn["state"] for turn in turns.values())
    carried_on = sum(len(pupil.answers) == 2 for pupil in cut_off)
    return figures | {
        "turns": states,
        "finished_turns_lost": lost,
        "clients_cut_off": len(cut_off),
        "carried_on_by_the_other_copy": carried_on,
        "passed": not lost
        and carried_on == len(cut_off) > 0
        and states.keys() <= {"finished", "interrupted"},
    }


def whole_class(model: str) -> dict[str, Any]:
    pupils = [Pupil(number) for number in range(1, 31)]
    with app(model=model, max_seconds=CLASS_BUDGET_SECONDS) as copy:
        Pupil(40).ask_year(copy)  # the teacher shows how
        figures = load_figures(pupils, at_once(pupils, lambda pupil: pupil.ask_year(copy)), copy)
    told = [pupil for pupil in pupils if pupil.forecasts]
    ratios = [wait / (p.started - when) for p in told for when, wait in p.forecasts if p.started - when > 1]
    return figures | {
        "told_an_expected_wait": len(told),
        "median_expected_over_real_wait": round(median(ratios), 2),
        "time_budget_seconds": CLASS_BUDGET_SECONDS,
        "passed": "cut_short" not in figures["statuses"] and len(told) >= len(pupils) - 1,
    }


def history(_: str) -> dict[str, Any]:
    def milliseconds(work: Callable[[], object]) -> float:
        return round(1000 * median(repeat(work, number=1, repeat=9)), 1)

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Store(Settings(data_dir=folder, database_url=None))) as store,
    ):
        chats = [say(store, "a", f"Question {number}") for number in range(1000)]
        for chat, length in zip(chats, [200, *[10] * 999], strict=True):
            for number in range(1, length):
                say(store, "a", f"Follow-up {number}", chat)
        return {
            "open_200_turns_ms": milliseconds(lambda: store.turns("a", chats[0])),
            "memory_of_200_turns_ms": milliseconds(
                lambda: chat_history(store, "a", chats[0], Memory(), 4096)
            ),
            "memory_of_10_turns_ms": milliseconds(lambda: chat_history(store, "a", chats[1], Memory(), 4096)),
            "search_ms": milliseconds(lambda: store.conversations("a", "absent")),
            "delete_ms": milliseconds(lambda: store.delete("a", chats.pop())),
        }


if __name__ == "__main__":
    trials = {"failover": failover, "class": whole_class, "history": history}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--model", default="smollm2-135m", help="a catalog name")
    arguments = parser.parse_args()
    report = trials[arguments.trial](arguments.model)
    print(json.dumps(report, indent=2))
    sys.exit(report.get("passed") is False)
