"""With all articles pooled, how often is the answer in the first 300 characters of evidence? Needs no chat model."""

import argparse
import random
from pathlib import Path

from benchmarks.data import Search, korean_set
from benchmarks.scoring import with_interval
from question_answering.evidence.ranking import Evidence, choose, passages_in
from question_answering.evidence.source import Source
from question_answering.llm.judges import LocalJudges, fetch_encoders
from question_answering.request import Request, Task
from question_answering.run import Run, running
from question_answering.settings import load_settings


def first_evidence(search: Search, question: str, judges: LocalJudges) -> str:
    with running(Run(question, judges=judges, request=Request(question, Task.FACT, question, "ko"))):
        evidence = Evidence()
        evidence.add(Source(hit.metadata["title"], "", hit.page_content) for hit in search.invoke(question))
        return " ".join(passage.text for passage in passages_in(choose(evidence.rank(question), 2000)))[:300]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="KorQuAD, or any file in SQuAD's format")
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    corpus, questions = korean_set(arguments.file)
    fetch_encoders(settings := load_settings())
    search, judges = Search.over(corpus), LocalJudges(settings)
    kept = []
    for row in random.Random(0).sample(questions, min(arguments.count, len(questions))):
        text = first_evidence(search, row["question"], judges)
        kept.append(float(any(answer in text for answer in row["answers"])))
    print(f"{with_interval(kept, 100)}% of a sample of {len(kept)}")


if __name__ == "__main__":
    main()
