"""The app's memory on a small host, while four visitors ask a real model through Chromium."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.data import read_rows
from question_answering.llm.download import pull
from question_answering.settings import load_settings
from tests.mediawiki import mediawiki
from tests.page.browser import Tab, chromium, serving_page

VISITORS = 4
# The first two are what the app picks by itself where it finds less than 3.5 GB.
HOSTED = {"QA_CONTEXT_TOKENS": "2048", "QA_PROMPT_CACHE_MB": "0", "QA_QUESTIONS_PER_MINUTE": "60"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds questions.jsonl and corpus.jsonl")
    parser.add_argument("--model", default="smollm2-1.7b", help="from the catalog")
    parser.add_argument("--count", type=int, default=50)
    arguments = parser.parse_args()
    questions = [
        row["question"] for row in read_rows(arguments.folder / "questions.jsonl")[: arguments.count]
    ]
    corpus = read_rows(arguments.folder / "corpus.jsonl")
    articles = {row["title"]: row["text"].replace("\n", "\n\n") for row in corpus}
    with tempfile.TemporaryDirectory() as folder, mediawiki(articles) as wiki, chromium() as browser:
        environment = HOSTED | {
            "QA_MODEL": str(pull(arguments.model, load_settings())),
            "QA_DATA_DIR": folder,
            "QA_WIKIPEDIA_URL": wiki,
            "QA_DDG_URL": "http://127.0.0.1:9",
        }
        with serving_page(environment) as app:
            process, peaks = psutil.Process(app.pid), []
            tabs = [Tab(browser.new_context(reduced_motion="reduce"), app.url) for _ in range(VISITORS)]
            started = time.monotonic()
            for turn, first in enumerate(range(0, len(questions), VISITORS), 1):
                asking = list(zip(tabs, questions[first:], strict=False))
                for tab, question in asking:
                    tab.send(question)
                peak, deadline = 0, time.monotonic() + 600
                for tab, question in asking:
                    while tab.turns.count() < turn:
                        assert time.monotonic() < deadline, f"no answer to: {question}"
                        for _ in range(10):
                            family = [process, *process.children(recursive=True)]
                            peak = max(peak, sum(member.memory_info().rss for member in family))
                            time.sleep(0.05)
                peaks.append(peak / 1e9)
                print(f"Round {turn}: {peaks[-1]:.2f} GB", flush=True)
    half = len(peaks) // 2
    print(f"Peak {max(peaks):.2f} GB; {(time.monotonic() - started) / len(questions):.1f} s a question")
    early, late = statistics.fmean(peaks[: half or 1]), statistics.fmean(peaks[half:])
    print(f"Rounds of the first and second half: {early:.2f} and {late:.2f} GB")


if __name__ == "__main__":
    main()
