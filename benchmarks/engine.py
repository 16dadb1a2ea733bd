"""What the engine adds to the model's own cost: constraints, a restart, and the work around the model."""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.data import Search, read_rows
from question_answering import load_agent, load_llm
from question_answering.asking import Lines, Role, Shape
from question_answering.llm.backend import Request, Tally
from question_answering.llm.engine import Engine

STORY = Role("story", "Write a long story.")


def seconds_a_token(engine: Engine, shape: Shape | None) -> float:
    """After the first token, so that reading the prompt is left out."""
    pieces = engine.stream(Request(STORY, ("A lighthouse keeper",), shape, 60), tally := Tally())
    next(pieces)
    started = time.perf_counter()
    for _ in pieces:
        pass
    return (time.perf_counter() - started) / (tally.tokens_written - 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__ + " Run it twice: only the second start is a restart."
    )
    parser.add_argument("folder", type=Path, help="holds questions.jsonl and corpus.jsonl")
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--count", type=int, default=8)
    arguments = parser.parse_args()
    llm = load_llm(arguments.model)
    agent = load_agent(llm, [], extra_tools=[Search.over(read_rows(arguments.folder / "corpus.jsonl"))])
    rows = read_rows(arguments.folder / "questions.jsonl")[: arguments.count]
    usages = [agent.invoke({"input": row["question"]})["usage"] for row in rows]

    free = seconds_a_token(llm.backend, None)
    constrained = seconds_a_token(llm.backend, Lines((r"[^\n]{1,2000}",)))
    floors = [
        usage["tokens_read"] / llm.backend.read_speed + usage["tokens_written"] * free for usage in usages
    ]
    ratios = [usage["seconds"] / floor for usage, floor in zip(usages, floors, strict=True) if floor]
    print(f"Reads {llm.backend.read_speed:.0f} and writes {1 / free:.1f} tokens a second")
    print(f"A constrained token against a free one: {constrained / free:.2f}x")
    print(f"A question against its floor: {statistics.median(ratios[1:]):.2f}x (median)")
    print(
        f"The first question after a start, against its floor: {ratios[0]:.2f}x, {usages[0]['tokens_reused']} tokens reused"
    )


if __name__ == "__main__":
    main()
