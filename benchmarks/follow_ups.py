"""On follow-up turns, how often is a gold article among the sources, with and without the conversation?"""

import argparse
from pathlib import Path

from benchmarks.data import Search, read_rows
from benchmarks.scoring import with_interval
from question_answering import load_agent, load_llm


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
    scores: dict[str, list[float]] = {}
    for row in (turn for turn in turns if turn["history"] and turn["gold_titles"]):
        history = [(turn["role"], turn["text"]) for turn in row["history"]]
        result = agent.invoke({"input": row["question"], "chat_history": history})
        queries = [step["input"] for step in result["steps"] if step["tool"] == search.name]
        bare, *ours = (
            [hit.metadata["title"] for hit in search.invoke(q)] for q in [row["question"], *queries]
        )
        for name, titles in {
            "the bare turn's first hit": bare[:1],
            "the bare turn's three hits": bare,
            "all that the agent fetched": [title for hits in ours for title in hits],
            "cited by the agent": [source["title"] for source in result["sources"]],
        }.items():
            scores.setdefault(name, []).append(float(not set(row["gold_titles"]).isdisjoint(titles)))
    for name, values in scores.items():
        print(f"{name}: {with_interval(values, 100)}% of {len(values)}")


if __name__ == "__main__":
    main()
