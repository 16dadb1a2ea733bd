"""Each kind of request through each interface, on a real model. Seconds run from asking to the whole answer."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.data import read_rows
from question_answering import load_agent, load_llm
from question_answering.history.keys import api_key
from question_answering.llm.download import pull
from question_answering.settings import load_settings
from tests.mediawiki import mediawiki
from tests.page.browser import Tab, chromium, free_port, serving_page

Ask = Callable[[str], object]
COMMAND = [sys.executable, "-m", "question_answering"]
REQUESTS = {
    "A sum": "What is 17.5% of 2,480?",
    "A word problem": "Tickets cost $14 each. A class of 23 has a $40 voucher. How much is left to pay?",
    "A fact in a short file": "How long is the notice period in my contract?",
    "A mean over 200,000 rows": "What is the average amount by region in sales.csv?",
}


def write_files(folder: Path) -> None:
    folder.mkdir()
    (folder / "contract.txt").write_text("The office is in Porto. The notice period is three months.\n")
    draw = random.Random(0)
    rows = (f"{n},{draw.choice(['North', 'South', 'West'])},{draw.randint(1, 999)}\n" for n in range(200_000))
    (folder / "sales.csv").write_text("order,region,amount\n" + "".join(rows))


@contextmanager
def python(environment: dict[str, str]) -> Iterator[Ask]:
    agent = load_agent(load_llm(), [*load_settings().tools, "documents"])
    yield lambda question: agent.invoke({"input": question})


@contextmanager
def terminal(environment: dict[str, str]) -> Iterator[Ask]:
    yield lambda question: json.loads(
        subprocess.run([*COMMAND, "ask", "--json", question], capture_output=True, check=False).stdout
    )


@contextmanager
def http(environment: dict[str, str]) -> Iterator[Ask]:
    port = free_port()
    with serving_page(environment, command=[*COMMAND, "serve", "--port", str(port)], port=port) as server:
        key = {"Authorization": f"Bearer {api_key(load_settings())}"}
        yield lambda text: httpx.post(
            f"{server.url}/ask", json={"question": text}, headers=key, timeout=300
        ).raise_for_status()


@contextmanager
def page(environment: dict[str, str]) -> Iterator[Ask]:
    with serving_page(environment | {"QA_PERSONAL": "1"}) as app, chromium() as browser:
        tab = Tab(browser.new_context(), app.link)

        def ask(question: str) -> None:
            tab.button("New conversation").click()
            tab.turns.first.wait_for(state="detached")
            tab.ask(question)

        yield ask


def seconds(ask: Ask, question: str) -> float:
    started = time.monotonic()
    ask(question)
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds questions.jsonl, and corpus.jsonl with whole articles"
    )
    parser.add_argument("--model", default="smollm2-1.7b", help="from the catalog")
    arguments = parser.parse_args()
    corpus = read_rows(arguments.folder / "corpus.jsonl")
    requests = REQUESTS | {
        "A fact in whole articles": read_rows(arguments.folder / "questions.jsonl")[0]["question"],
        "An explanation": f"Tell me about {corpus[0]['title']}",
    }
    articles = {row["title"]: row["text"].replace("\n", "\n\n") for row in corpus}
    with tempfile.TemporaryDirectory() as folder, mediawiki(articles) as wiki:
        write_files(Path(folder, "files"))
        environment = {
            "QA_MODEL": str(pull(arguments.model, load_settings())),
            "QA_DATA_DIR": f"{folder}/data",
            "QA_DOCUMENTS": f"{folder}/files",
            "QA_WIKIPEDIA_URL": wiki,
            "QA_DDG_URL": "http://127.0.0.1:9",
            "QA_PROMPT_CACHE_MB": "0",  # or a repeated question would not be read again
            "QA_QUESTIONS_PER_MINUTE": "600",
        }
        os.environ.update(environment)
        print(f"| Interface | {' | '.join(requests)} |\n" + "|---" * (len(requests) + 1) + "|")
        for name, interface in (
            ("Python, first use", python), ("Python", python), ("HTTP", http), ("Page", page), ("Terminal", terminal)
        ):  # fmt: skip
            with interface(environment) as ask:
                ask("What is 1 + 1?")
                times = [f"{seconds(ask, question):.1f}" for question in requests.values()]
            print(f"| {name} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
