"""Fit the weights in evidence/ranking.py, on questions that are never reported. Needs no model."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.data import Row, Search, korean_set, read_rows
from question_answering.evidence.leads import leads
from question_answering.evidence.passages import Passage
from question_answering.evidence.ranking import WEIGHTS, Evidence, Ranked, as_text, choose
from question_answering.evidence.source import Source
from question_answering.evidence.words import mentions

REPORTED = 100


def gather(search: Search, question: str) -> list[Ranked]:
    evidence = Evidence()

    def add(query: str) -> None:
        evidence.add(
            [Source(hit.metadata["title"], "", hit.page_content) for hit in search.invoke(query)], query
        )

    add(question)
    for query in leads(question, evidence.rank(question), evidence):
        add(query)
    return evidence.rank(question)


def needs(row: Row, ranked: list[Ranked]) -> Iterator[list[bool]]:
    """For each gold article, which passages would serve: those with the answer, else the link, else the first."""
    passages = [entry.passage for entry in ranked]
    for title in row["gold_titles"]:
        others = [other.partition(" (")[0] for other in row["gold_titles"] if other != title]
        for phrases in ([a for a in row["answers"] if a not in ("yes", "no")], others, None):
            serves = [p.source.title == title and _holds(p, phrases) for p in passages]
            if any(serves):
                yield serves
                break


def _holds(passage: Passage, phrases: list[str] | None) -> bool:
    return (
        passage.index == 0 if phrases is None else any(mentions(passage.text, phrase) for phrase in phrases)
    )


def fit(groups: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Raise the probability, under a softmax over each group, of the passages that serve."""
    table, serves = np.vstack([rows for rows, _ in groups]), np.concatenate([good for _, good in groups])
    sizes = [len(good) for _, good in groups]
    starts = np.cumsum([0, *sizes[:-1]])
    weights = np.array(list(WEIGHTS.values()))
    for _ in range(1500):
        odds = np.exp(table @ weights)
        share, wanted = (
            part / np.repeat(np.add.reduceat(part, starts), sizes) for part in (odds, odds * serves)
        )
        weights += 2 * ((wanted - share) @ table / len(groups) - 0.0005 * weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    sets = {
        name: (
            read_rows(folder / name / "corpus.jsonl"),
            read_rows(folder / name / "questions.jsonl")[REPORTED:][:size],
        )
        for name, size in (("hotpotqa", 400), ("2wiki", 150), ("squad", 200))
    }
    corpus, questions = korean_set(folder / "korquad" / "KorQuAD_v1.0_dev.json")
    sets["korquad"] = corpus, random.Random(0).sample(questions[len(questions) // 2 :], 200)
    groups = []
    for name, (corpus, rows) in sets.items():
        search, found, kept = Search.over(corpus), 0, 0
        for row in rows:
            ranked = gather(search, row["question"])
            table = np.array([[entry.features[feature] for feature in WEIGHTS] for entry in ranked])
            wanted = np.array(list(needs(row, ranked)))
            for serves in wanted:
                # What serves another need is no rival.
                rivals = serves | ~wanted.any(axis=0)
                groups.append((table[rivals], serves[rivals]))
            text = as_text(choose(ranked, 130))
            found += len(wanted) == len(row["gold_titles"])
            kept += any(answer in ("yes", "no") or mentions(text, answer) for answer in row["answers"])
        print(f"{name}: every gold article found {found / len(rows):.0%}, answer kept {kept / len(rows):.0%}")
    print({name: round(float(weight), 1) for name, weight in zip(WEIGHTS, fit(groups), strict=True)})


if __name__ == "__main__":
    main()
