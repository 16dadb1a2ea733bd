"""Fit the weights of passages and of answer phrases, on questions that are never reported. Needs no model."""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

from benchmarks.data import Row, Search, korean_set, read_rows
from benchmarks.scoring import f1
from question_answering.evidence import fitted
from question_answering.evidence.clues import clues_in
from question_answering.evidence.descriptions import asking_for, innermost
from question_answering.evidence.guessing import CONSIDERED, by_promise, guess
from question_answering.evidence.leads import leads
from question_answering.evidence.passages import Passage
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import Evidence, Ranked, as_text, choose
from question_answering.evidence.source import Source
from question_answering.evidence.words import mentions

Case = tuple[Row, Evidence]
Group = list[tuple[Mapping[str, float], float]]  # rivals: the features of each, and how good it is
REPORTED = 100


def gather(search: Search, question: str) -> Evidence:
    evidence = Evidence()

    def add(query: str) -> None:
        evidence.add(
            [Source(hit.metadata["title"], "", hit.page_content) for hit in search.invoke(query)], query
        )

    add(question)
    for query in leads(question, evidence.rank(question), evidence):
        add(query)
    return evidence


def hops_of(row: Row) -> list[Row]:
    """A question about someone unnamed, as the two simple questions that a plan would ask."""
    person = next(iter(innermost(row["question"])), None)
    unnamed = [
        title for title in row["gold_titles"] if not mentions(row["question"], title.partition(" (")[0])
    ]
    if not person or len(unnamed) != 1 or len(row["gold_titles"]) != 2:
        return []
    name, (start,) = unnamed[0].partition(" (")[0], set(row["gold_titles"]) - set(unnamed)
    return [
        {"question": asking_for(person), "answers": [name], "gold_titles": [start]},
        row | {"question": row["question"].replace(person, name), "gold_titles": unnamed},
    ]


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


def passage_groups(cases: Sequence[Case]) -> Iterator[Group]:
    for row, evidence in cases:
        ranked = evidence.rank(row["question"])
        wanted = list(needs(row, ranked))
        for serves in wanted:
            # What serves another need is no rival.
            yield [
                (entry.features, float(serves[at]))
                for at, entry in enumerate(ranked)
                if serves[at] or not any(other[at] for other in wanted)
            ]


def span_groups(cases: Sequence[Case]) -> Iterator[Group]:
    for row, evidence in cases:
        if (question := parse(row["question"])).is_open:
            yield [
                (
                    {name: value for part in clues for name, value in part.items() if value},
                    score**6 if (score := f1(span.text, row["answers"])) > 0.75 else 0.0,
                )
                for span, clues in clues_in(question, evidence.rank(question.text)[:CONSIDERED])
            ]


def fit(groups: Iterator[Group], penalty: float) -> dict[str, float]:
    """Raise the probability of the good members, under a softmax over each group."""
    columns: dict[str, int] = {}
    values, places, ends, goodness, sizes = [], [], [0], [], []
    for group in groups:
        if any(good for _, good in group):
            sizes.append(len(group))
            for features, good in group:
                places += [columns.setdefault(name, len(columns)) for name in features]
                values += features.values()
                ends.append(len(values))
                goodness.append(good)
    table = sparse.csr_array((values, places, ends), dtype=float)
    starts, wanted = np.cumsum([0, *sizes[:-1]]), np.array(goodness)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(table @ weights)
        total, good = np.add.reduceat(odds, starts), np.add.reduceat(odds * wanted, starts)
        excess = odds / np.repeat(total, sizes) - odds * wanted / np.repeat(good, sizes)
        return np.log(
            total / good
        ).sum() + penalty * weights @ weights / 2, excess @ table + penalty * weights

    best = optimize.minimize(loss, np.zeros(len(columns)), jac=True, method="L-BFGS-B", tol=1e-5).x
    return {name: round(best[at], 1) for name, at in sorted(columns.items()) if abs(best[at]) >= 0.1}


def rate(cases: Sequence[Case]) -> str:
    scores = []
    for row, evidence in cases:
        if (question := parse(row["question"])).is_open:
            ranked = evidence.rank(question.text)[:CONSIDERED]
            shares, phrases = guess(question, ranked), Counter[str]()
            for span, share in shares.items():
                phrases[span.text] += share
            text = as_text(choose(by_promise(ranked, shares), 130))
            kept = any(mentions(text, answer) for answer in row["answers"])
            scores.append((kept, f1(max(phrases, key=phrases.get, default=""), row["answers"])))
    return "answer kept in 130 tokens {:.0%}, F1 of the guess alone {:.0%}".format(*np.mean(scores, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--trial", action="store_true", help="fit on half, rate on the rest, and save nothing"
    )
    arguments = parser.parse_args()
    sets = {
        name: (
            read_rows(arguments.data / name / "corpus.jsonl"),
            read_rows(arguments.data / name / "questions.jsonl")[REPORTED:][:size],
        )
        for name, size in (("hotpotqa", 400), ("2wiki", 200), ("squad", 400))
    }
    corpus, rows = sets["2wiki"]
    sets["single hops"] = corpus, [hop for row in rows for hop in hops_of(row)]
    corpus, questions = korean_set(arguments.data / "korquad" / "KorQuAD_v1.0_dev.json")
    sets["korquad"] = corpus, random.Random(0).sample(questions[len(questions) // 2 :], 200)
    cases = {}
    for name, (corpus, rows) in sets.items():
        search = Search.over(corpus)
        cases[name] = [(row, gather(search, row["question"])) for row in rows]
    training = [case for found in cases.values() for case in found[arguments.trial :: 1 + arguments.trial]]
    fitted.WEIGHTS["passage"] = fit(passage_groups(training), penalty=0.5)
    for found in cases.values():
        for _, evidence in found:
            evidence.add([])  # forgets the ranking that the old weights gave
    fitted.WEIGHTS["span"] = fit(span_groups(training), penalty=2.0)
    if arguments.trial:
        for name, found in cases.items():
            print(f"{name}: {rate(found[::2])}")
    else:
        fitted.PATH.write_text(json.dumps(fitted.WEIGHTS, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
