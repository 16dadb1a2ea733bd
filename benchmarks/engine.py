"""What the engine adds to the model's own cost: constraints, a restart, and the work around the model."""

import argparse
import statistics
import subprocess
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from llguidance.llamacpp import lltokenizer_from_vocab

from benchmarks.data import Search, read_rows
from question_answering import load_agent, load_llm
from question_answering.asking import Lines
from question_answering.llm.backend import Request, Tally
from question_answering.llm.engine import Engine
from question_answering.llm.sampling import Sampler
from question_answering.llm.weights import Weights
from question_answering.prompts.research import READER

FREE = Request(READER, ("Tell a long story.",), max_tokens=40, lead="Once upon a time, a lighthouse keeper")
CONSTRAINED = replace(FREE, shape=Lines((r"[^\n]{1,2000}",)))


def seconds_to_read(engine: Engine, text: str) -> float:
    """A token, behind the reader's fixed prompt."""
    started = time.perf_counter()
    list(engine.stream(Request(READER, (text,), max_tokens=0), tally := Tally()))
    return (time.perf_counter() - started) / tally.tokens_read


def seconds_to_write(engine: Engine, request: Request) -> float:
    """A token, after the first one, so that reading the prompt is left out."""
    pieces = engine.stream(request, tally := Tally())
    next(pieces)
    started = time.perf_counter()
    list(pieces)
    return (time.perf_counter() - started) / (tally.tokens_written - 1)


def seconds_to_constrain(path: Path) -> tuple[int, float]:
    """The size of a file's vocabulary, and what a constraint adds to picking a token from it."""
    weights = Weights(path, vocabulary_only=True)
    with warnings.catch_warnings(action="ignore"):
        tokenizer = lltokenizer_from_vocab(weights.vocab, eos_token=weights.endings)
    logits = np.random.default_rng(0).normal(size=(100, weights.size)).astype(np.float32)
    seconds = []
    for request in (FREE, CONSTRAINED):
        started = time.perf_counter()
        sampler = Sampler(request, tokenizer, list(weights.special))
        for row in logits:
            sampler.forced()
            sampler.pick(row)
        seconds.append((time.perf_counter() - started) / len(logits))
    return weights.size, seconds[1] - seconds[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds questions.jsonl and corpus.jsonl")
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--vocabulary", type=Path, help="another GGUF file, whose vocabulary is timed too")
    parser.add_argument("--restart-for", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    llm, corpus = load_llm(arguments.model), read_rows(arguments.folder / "corpus.jsonl")
    agent = load_agent(llm, [], extra_tools=[Search.over(corpus)])
    rows = read_rows(arguments.folder / "questions.jsonl")[: arguments.count]
    if arguments.restart_for is not None:
        return print(agent.invoke({"input": rows[arguments.restart_for]["question"]})["usage"]["seconds"])

    text = " ".join(row["text"] for row in corpus[:100])
    seconds_to_read(llm.backend, "The fixed prompt is read off the clock.")
    usages, reads = [], []
    for index, row in enumerate(rows):
        usages.append(agent.invoke({"input": row["question"]})["usage"])
        if index % 3 == 0:
            reads.append(seconds_to_read(llm.backend, text[700 * index :][:700]))
    again = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--restart-for"]
    restarts = [
        float(subprocess.check_output([*again, str(at)])) / usages[at]["seconds"] for at in (-3, -2, -1)
    ]
    writes = [[seconds_to_write(llm.backend, request) for request in (FREE, CONSTRAINED)] for _ in range(3)]
    read, (free, constrained) = statistics.median(reads), np.median(writes, axis=0)
    floor = sum(usage["tokens_read"] * read + usage["tokens_written"] * free for usage in usages)
    print(f"Reads {1 / read:.0f} and writes {1 / free:.1f} tokens a second")
    print(f"The questions against their floor: {sum(usage['seconds'] for usage in usages) / floor:.2f}x")
    print(f"A question after a restart against the same one warm: {statistics.median(restarts):.2f}x")
    print(f"A constrained token against a free one: {constrained / free:.2f}x")
    if arguments.vocabulary:
        size, added = seconds_to_constrain(arguments.vocabulary)
        print(f"With {size:,} tokens a constraint adds {added * 1000:.2f} ms: {(free + added) / free:.3f}x")
    return None


if __name__ == "__main__":
    main()
