"""Answers to questions that have no one right answer, laid out beside their quotes for a reader to judge."""

import argparse
import statistics
from pathlib import Path

from benchmarks.data import Search, read_rows
from question_answering import load_agent, load_llm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="JSON lines with `question`, and perhaps `strategy`")
    parser.add_argument("corpora", type=Path, nargs="+", help="JSON lines with `title` and `text`")
    parser.add_argument("--model", default="smollm2-1.7b")
    arguments = parser.parse_args()
    llm = load_llm(arguments.model)
    search = Search.over(row for path in arguments.corpora for row in read_rows(path))
    seconds = []
    for number, row in enumerate(read_rows(arguments.questions), 1):
        agent = load_agent(llm, [], row.get("strategy", "zero-shot-react"), extra_tools=[search])
        result = agent.invoke({"input": row["question"]})
        seconds.append(result["usage"]["seconds"])
        print(f"# {number}. {row['question']}\n\n{result['output']}\n")
        for mark, source in enumerate(result["sources"], 1):
            print(f"> [{mark}] {source['title']}: {source['quote']}")
        print(f"\n({result['status']}, {seconds[-1]} s)\n", flush=True)
    print(f"Median: {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    main()
