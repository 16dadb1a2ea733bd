"""On follow-up turns, how often is a gold article among the sources, with and without the conversation?"""

import argparse
from pathlib import Path

from benchmarks.data import Row, Search, read_rows
from benchmarks.scoring import with_interval
from question_answering import load_agent, load_llm


def has_gold(row: Row, titles: list[str]) -> float:
    return float(not set(row["gold_titles"]).isdisjoint(titles))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds questions.jsonl, with `history`, and corpus.jsonl")
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    search = Search.over(read_rows(arguments.folder / "corpus.jsonl"))
    agent = load_agent(load_llm(arguments.model), [], extra_tools=[search])
    turns = read_rows(arguments.folder / "questions.jsonl")[arguments.skip :][: arguments.count]
    rows = [row for row in turns if row["history"] and row["gold_titles"]]
    scores: dict[str, list[float]] = {}
    for row in rows:
        history = [(turn["role"], turn["text"]) for turn in row["history"]]
        result = agent.invoke({"input": row["question"], "chat_history": history})
        query = result["steps"][0]["input"] if result["steps"] else ""
        for name, titles in {
            "bare turn, three hits": [hit.metadata["title"] for hit in search.invoke(row["question"])],
            "our first query, three hits": [hit.metadata["title"] for hit in search.invoke(query)],
            "cited in our answer": [source["title"] for source in result["sources"]],
        }.items():
            scores.setdefault(name, []).append(has_gold(row, titles))
    for name, values in scores.items():
        print(f"{name}: {with_interval(values, 100)}% of {len(values)}")


if __name__ == "__main__":
    main()
