"""With all articles pooled, how often is the answer in the first 300 characters of evidence? Needs no model."""

import argparse
import random
from pathlib import Path

from benchmarks.data import Search, korean_set
from benchmarks.fit import gather
from benchmarks.scoring import with_interval
from question_answering.evidence.guessing import CONSIDERED, by_promise, guess
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import choose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="KorQuAD, or any file in SQuAD's format")
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()
    corpus, questions = korean_set(arguments.file)
    search = Search.over(corpus)
    unseen = questions[: len(questions) // 2]  # the ranking was fitted on the other half
    for name, rows in {
        "first 100": unseen[:100],
        "a sample": random.Random(0).sample(unseen, arguments.count),
    }.items():
        kept = []
        for row in rows:
            question = parse(row["question"])
            ranked = gather(search, question.text).rank(question.text)[:CONSIDERED]
            ranked = by_promise(ranked, guess(question, ranked)) if question.is_open else ranked
            text = " ".join(passage.text for passage in choose(ranked, 2000))[:300]
            kept.append(float(any(answer in text for answer in row["answers"])))
        print(f"{name}: {with_interval(kept, 100)}% of {len(rows)}")


if __name__ == "__main__":
    main()
