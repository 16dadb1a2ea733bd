"""How fast PDFs are indexed and searched: `python -m benchmarks.documents`."""

import argparse
import math
import random
import statistics
import tempfile
import textwrap
import time
from itertools import accumulate
from pathlib import Path

from benchmarks.pdf_writer import Line, write_pdf
from question_answering.evidence.passages import sentences
from question_answering.files.readers import read_file
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.documents import build

PAGES_A_FILE = 20
SEARCHES = 40


def generate(folder: Path, pages: int, chance: random.Random) -> int:
    """Two full columns a page, of made-up words that are as unevenly frequent as real ones."""
    syllables = [a + b for a in "bcdfglmnprstv" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(50_000)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))

    def page() -> list[Line]:
        text = " ".join(
            " ".join(chance.choices(words, cum_weights=weights, k=16)).capitalize() + "." for _ in range(42)
        )
        lines = textwrap.wrap(text, 46)[:120]
        return [(40 + 280 * (at // 60), 50 + 11.5 * (at % 60), line) for at, line in enumerate(lines)]

    for start in range(0, pages, PAGES_A_FILE):
        content = write_pdf([page() for _ in range(min(PAGES_A_FILE, pages - start))])
        (folder / f"paper-{start}.pdf").write_bytes(content)
    return pages


def copy(folder: Path, pages: int, pdf: Path) -> int:
    each = len(read_file(pdf).parts)
    for number in range(copies := math.ceil(pages / each)):
        (folder / f"paper-{number}.pdf").write_bytes(pdf.read_bytes())
    return copies * each


def measure(pages: int, pdf: Path | None) -> str:
    chance = random.Random(pages)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "files")).mkdir()
        pages = copy(folder, pages, pdf) if pdf else generate(folder, pages, chance)
        tool, options = build(Settings())[0], Options(documents=[folder], index_dir=Path(scratch, "index"))

        def ask(query: str) -> tuple[float, list[str]]:
            """As a new question, so the time includes looking for changed files."""
            started = time.perf_counter()
            with running(Run(query, options)):
                found = tool.invoke(query)
            return time.perf_counter() - started, [source.text for source in found.sources]

        indexing, _ = ask("anything")
        parts = read_file(chance.choice(sorted(folder.iterdir()))).parts.values()
        lines = [line for part in parts for line in part.split("\n")]
        queries = chance.choices(
            [s for line in lines for s in sentences(line) if 80 < len(s) < 200], k=SEARCHES
        )
        results = [ask(query) for query in queries]
        times = sorted(1000 * seconds for seconds, _ in results)
        hits = sum(
            any(query in text for text in texts) for query, (_, texts) in zip(queries, results, strict=True)
        )
        size = sum(file.stat().st_size for file in Path(scratch, "index").iterdir()) / 2**20
    searching = f"{statistics.median(times):.0f} ms | {times[-1]:.0f} ms"
    return f"| {pages:,} | {indexing:.1f} s | {searching} | {hits} of {SEARCHES} | {size:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--pdf", type=Path, help="index copies of this file, not generated pages")
    arguments = parser.parse_args()
    print(
        "| Pages | Indexing | Search, median | Search, slowest | Sentence found | Index |\n"
        + "|---" * 6
        + "|"
    )
    for pages in arguments.pages:
        print(measure(pages, arguments.pdf), flush=True)


if __name__ == "__main__":
    main()
