"""Are the claims of a pasted paragraph marked rightly? `python -m benchmarks.claims FOLDER`.

The folder holds `claims.jsonl` (`claim`, `label`, `paragraph`, `language`) and the sources, in `files/`.
"""

import argparse
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from benchmarks.data import read_rows
from question_answering import Options, load_agent, load_llm
from question_answering.answers.claims import claims_in
from question_answering.evidence.words import plain

ASKING = {"en": "Is this right? ", "ko": "이 내용 맞는지 확인해줘. "}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--language", default="en", choices=ASKING)
    parser.add_argument("--show", action="store_true", help="print the replies that hold a miss")
    arguments = parser.parse_args()
    agent = load_agent(load_llm(arguments.model), ["documents"])
    rows = [
        row for row in read_rows(arguments.folder / "claims.jsonl") if row["language"] == arguments.language
    ]
    counts, seconds = Counter[tuple[str, str]](), 0.0
    with tempfile.TemporaryDirectory() as index:
        options = Options(max_seconds=900, documents=[arguments.folder / "files"], index_dir=Path(index))
        for _, group in groupby(sorted(rows, key=lambda row: row["paragraph"]), lambda row: row["paragraph"]):
            labels = {row["claim"]: row["label"] for row in group}
            message = f"/check {ASKING[arguments.language]}{' '.join(labels)}"
            result = agent.invoke({"input": message}, {"configurable": {"options": options}})
            marks = {plain(claim): mark.name.lower() for _, mark, claim in claims_in(result["output"])}
            pairs = [(label, marks.get(plain(claim), "missed")) for claim, label in labels.items()]
            counts.update(pairs)
            seconds += result["usage"]["seconds"]
            if arguments.show and any(label != marked for label, marked in pairs):
                print(
                    result["output"],
                    [pair for pair in enumerate(pairs, 1) if len(set(pair[1])) > 1],
                    flush=True,
                )
    for (label, marked), count in sorted(counts.items()):
        print(f"{label}, marked {marked}: {count}")
    right = sum(count for (label, marked), count in counts.items() if label == marked)
    print(f"right: {right} of {len(rows)}, in {seconds / len(rows):.1f} s a claim")


if __name__ == "__main__":
    main()
