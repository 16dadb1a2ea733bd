"""Many questions through the runner, over loopback services that misbehave, with Stop pressed at random.

python -m benchmarks.soak                                    1,000 runs with a scripted model
python -m benchmarks.soak --runs 100 --model smollm2-1.7b
python -m benchmarks.soak --runs 30 --visitors 30 --calm     healthy services, and no Stop

It fails on a crash, a hang, an invalid result or a lost turn, and on growth in memory, threads or open files.
"""

import argparse
import faulthandler
import gc
import logging
import os
import re
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from importlib import import_module
from random import Random
from typing import Any

import psutil

from question_answering.errors import MalformedReply
from question_answering.history.store import Store
from question_answering.llm.loading import load_llm
from question_answering.run import Options
from question_answering.runner import Choices, LiveRun, Runner
from question_answering.settings import Settings
from question_answering.strategies.registry import STRATEGIES
from question_answering.waiting import THREAD_NAME
from tests.endurance.chaos import QUESTIONS, check, erratic_model, misbehave
from tests.services import serving

TOOLS = (
    "wikipedia",
    "ddg-search",
    "google-search",
    "searxng",
    "news",
    "arxiv",
    "weather",
    "wolfram-alpha",
    "youtube",
)
LATE_SECONDS = 5  # past its budget or past Stop, a run counts as hung
# Allowed from the end of the first quarter, which fills caches and imports modules, to the end.
GROWTH = {"memory (MB)": 30, "threads": 2, "open files": 8}
FEWEST_FOR_GROWTH = 100  # runs; fewer are still meeting tools for the first time


@dataclass
class Soak:
    runner: Runner
    calm: bool
    seconds: float  # each run's budget
    usual_seconds: float = 0.1
    endings: Counter[str] = field(default_factory=Counter)
    steps: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    asked: list[tuple[str, str, int, int]] = field(default_factory=list)  # and the hash of what was given
    latest: dict[str, str] = field(default_factory=dict)  # each owner's conversation
    slowest_stop: float = 0.0

    def ask(self, seed: int) -> None:
        random, owner = Random(seed), threading.current_thread().name
        choices = Choices(
            strategy=random.choice(list(STRATEGIES)),
            tools=[*random.sample(TOOLS[:4], 2), *random.sample(TOOLS[4:], 2), "llm-math"],
            options=Options(max_seconds=self.seconds, fresh=random.random() < 0.8),
        )
        conversation = self.latest.get(owner) if random.random() < 0.8 else None
        run = self.runner.ask(owner, random.choice(QUESTIONS), conversation, choices)
        self.latest[owner] = run.conversation_id
        if not self.calm and random.random() < 0.25 and not run.wait(random.uniform(0, self.usual_seconds)):
            pressed = time.monotonic()
            self.runner.stop(owner, run.conversation_id)
            ended = run.wait(LATE_SECONDS)
            self.slowest_stop = max(self.slowest_stop, time.monotonic() - pressed)
        else:
            while not (run.wait(0.2) or run.job.started):
                pass
            ended = run.wait(self.seconds + LATE_SECONDS)
        if not ended:
            faulthandler.dump_traceback()
            raise TimeoutError(f"Run {seed} hangs: {run.question}")
        self.asked.append(
            (owner, run.conversation_id, run.turn_id, hash(run.result and run.result["output"]))
        )
        self.faults += (f"Run {seed}: {fault}" for fault in self._judge(run))

    def _judge(self, run: LiveRun) -> list[str]:
        if not run.result:
            self.endings["error"] += 1
            return [] if isinstance(run.error, MalformedReply) else [f"crashed: {run.error}"]
        self.endings["stopped" if run.job.stop.is_set() else run.result["status"]] += 1
        self.steps.update(step["outcome"] for step in run.result["steps"])
        self.usual_seconds += (run.result["usage"]["seconds"] - self.usual_seconds) / 10
        try:
            check(run.result, run.events)
        except (AssertionError, ValueError) as error:
            return [f"invalid result, {error!a}: {run.result['output']!a}"]
        # The toolbox words a tool's own crash like this, and carries on.
        return [s["output"] for s in run.result["steps"] if re.match(r"\S+ failed: \w+: ", s["output"])]

    def lost_turns(self) -> int:
        """As another process would find the history."""
        with closing(Store(self.runner.settings)) as store:
            saved = ((store.turn(*ids), given) for *ids, given in self.asked)
            return sum(
                turn.state not in ("finished", "failed") or hash(turn.result and turn.output) != given
                for turn, given in saved
            )


class _Logged(logging.Handler):
    def __init__(self, faults: list[str]) -> None:
        super().__init__(logging.ERROR)
        self.faults = faults

    def emit(self, record: logging.LogRecord) -> None:
        self.faults.append(self.format(record))


def resources() -> dict[str, float]:
    process = psutil.Process()
    files = process.num_handles() if sys.platform == "win32" else process.num_fds()
    return dict(
        zip(GROWTH, (process.memory_info().rss // 2**20, threading.active_count(), files), strict=True)
    )


def at_rest(runner: Runner) -> dict[str, float]:
    """Once summaries are written, and requests that Stop left behind have timed out."""
    runner.line.drain(timeout=120)
    give_up = time.monotonic() + 20
    while time.monotonic() < give_up and any(thread.name == THREAD_NAME for thread in threading.enumerate()):
        time.sleep(0.1)
    time.sleep(0.2)
    gc.collect()
    return resources()


def soak(runs: int, visitors: int, calm: bool, model: str | None, seed: int) -> list[str]:
    """Prints a report, and returns the faults."""
    llm: Any = load_llm(model) if model else erratic_model(Random(seed))
    if not model:
        llm.requests = deque(maxlen=1)  # its record of prompts would count as growth
    settings = Settings(max_queue=visitors, questions_per_minute=runs)
    with closing(Runner(settings, llm)) as runner, ThreadPoolExecutor(visitors, "visitor") as pool:
        trial = Soak(runner, calm, seconds=settings.max_seconds if model or calm else 1.0)
        logging.getLogger("question_answering").addHandler(_Logged(trial.faults))
        threading.excepthook = lambda crash: trial.faults.append(f"A thread crashed: {crash.exc_value!r}")
        import_module("question_answering.agent")  # or the first Stop would wait for it
        started, samples = time.monotonic(), []
        batch = max(-(-runs // 4), visitors)
        for first in range(0, runs, batch):
            list(pool.map(trial.ask, range(seed + first, seed + min(first + batch, runs))))
            samples.append(at_rest(runner))
            print(f"{len(trial.asked)} runs, {time.monotonic() - started:.0f} s: {samples[-1]}", flush=True)
        lost = trial.lost_turns()
    print(f"Endings: {dict(trial.endings)}\nSteps: {dict(trial.steps)}")
    print(f"Lost turns: {lost}. Slowest Stop: {trial.slowest_stop:.1f} s. Peak memory: {peak_mb()} MB.")
    if runs < FEWEST_FOR_GROWTH:
        print(f"Growth is judged only from {FEWEST_FOR_GROWTH} runs.")
    else:
        # A local model fills its prompt cache, which has a limit of its own.
        allowed = GROWTH | {"memory (MB)": GROWTH["memory (MB)"] + bool(model) * settings.prompt_cache_mb}
        grown = {name: samples[-1][name] - samples[0][name] for name in allowed}
        trial.faults += (f"Growth in {name}: {by}" for name, by in grown.items() if by > allowed[name])
    return trial.faults + [f"{lost} turns were lost"] * bool(lost)


def peak_mb() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset // 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
        2**20 if sys.platform == "darwin" else 2**10
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--model", help="by default, a scripted model that says anything its grammar allows")
    parser.add_argument("--visitors", type=int, default=1, help="how many ask at once")
    parser.add_argument("--calm", action="store_true", help="healthy services, and no Stop")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving() as services:
        os.environ.pop("QA_DATABASE_URL", None)  # never the user's own history
        os.environ.update(services.environment(), QA_DATA_DIR=folder)
        services.seen = deque(maxlen=1)
        if not arguments.calm:
            misbehave(services, Random(arguments.seed))
        faults = soak(**vars(arguments))
    print(*faults, f"{len(faults)} faults.", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
