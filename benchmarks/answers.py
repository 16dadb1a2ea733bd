"""Rate a model and our strategies against the alternatives, on any question file. Resumes when interrupted."""

import argparse
import json
import os
import re
import statistics
from collections.abc import Callable
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable

from benchmarks import baselines, stepwise
from benchmarks.data import Row, Search, read_rows
from benchmarks.scoring import exact_match, f1, with_interval
from question_answering import load_agent, load_llm
from question_answering.callbacks import EventHandler
from question_answering.events import Event, PromptSent
from question_answering.evidence.words import mentions
from question_answering.settings import load_settings
from question_answering.strategies.registry import STRATEGIES

System = Callable[[Row], Row]
SYSTEMS = f"""plain, stepwise, textbook-react, textbook-plan, or a strategy ({", ".join(STRATEGIES)}). After a strategy,
:no-gold hides the gold articles, :only-gold gives nothing else, :wikipedia serves the corpus from MediaWiki with the
default tools on, and :TOOL gives it that tool alone."""


def ask(agent: Runnable, row: Row) -> Row:
    events: list[Event] = []
    result = agent.invoke({"input": row["question"]}, {"callbacks": [EventHandler(events.append)]})
    # The examples are the same every time, so only the end of each prompt is kept.
    prompts = [[e.role, e.prompt[-1800:], e.reply] for e in events if isinstance(e, PromptSent)]
    return {**result, "prompts": prompts}


def build(name: str, llm: BaseLanguageModel, corpus: list[Row], stack: ExitStack) -> System:
    search = Search.over(corpus)
    if name == "plain":
        return lambda row: baselines.plain(llm, search, row["question"])
    if name == "stepwise":
        return lambda row: baselines.measured(llm, lambda model: stepwise.solve(model, row["question"]))
    if name.startswith("textbook-"):
        textbook = baselines.textbook(name.removeprefix("textbook-"), llm.model_path, search)
        return lambda row: textbook(row["question"])
    strategy, _, variant = name.partition(":")
    if variant == "wikipedia":
        from tests.mediawiki import mediawiki

        articles = {row["title"]: row["text"].replace("\n", "\n\n") for row in corpus}
        os.environ["QA_WIKIPEDIA_URL"] = stack.enter_context(mediawiki(articles))
        os.environ["QA_DDG_URL"] = "http://127.0.0.1:9"
        agent = load_agent(llm, load_settings().tools, strategy)
    elif variant in ("", "no-gold", "only-gold"):
        agent = load_agent(llm, [], strategy, extra_tools=[search])
    else:
        agent = load_agent(llm, [variant], strategy)
    titles = {row["title"] for row in corpus}

    def answer(row: Row) -> Row:
        gold = set(row.get("gold_titles", ()))
        search.hidden = frozenset({"no-gold": gold, "only-gold": titles - gold}.get(variant, ()))
        return ask(agent, row)

    return answer


def failure(row: Row, result: Row) -> str:
    """Why an answer is wrong: its sources were not found, the sentence was cut, or the model misread it."""
    steps = " ".join(step.get("output", "") for step in result.get("steps", ()))
    if not all(title in steps for title in row.get("gold_titles", ())):
        return "not found"
    read = " ".join(prompt for role, prompt, _ in result["prompts"] if role == "reader")
    return "misread" if any(a in ("yes", "no") or mentions(read, a) for a in row["answers"]) else "cut"


def summary(name: str, rows: list[Row], results: list[Row], first: list[Row]) -> str:
    def scores(measure: Callable[..., float], found: list[Row]) -> list[float]:
        return [measure(result["answer"], row["answers"]) for row, result in zip(rows, found, strict=False)]

    def mean(key: str) -> str:
        return f"{statistics.fmean(result['usage'].get(key, 0) for result in results):.0f}"

    own = scores(f1, results)
    wrong = [(row, result) for row, result, score in zip(rows, results, own, strict=False) if score < 0.5]
    kinds = [failure(row, result) for row, result in wrong if "prompts" in result]
    cells = [
        name,
        str(len(results)),
        with_interval(scores(exact_match, results), 100),
        with_interval(own, 100),
        with_interval([a - b for a, b in zip(own, scores(f1, first), strict=False)], 100),
        with_interval([result["usage"]["seconds"] for result in results]),
        f"{mean('tokens_read')} / {mean('tokens_written')}",
        f"{statistics.fmean(result['status'] == 'answered' for result in results):.0%}",
        f"{sum(r['answer'] is not None or r['status'] != 'not_found' for _, r in wrong) / len(results):.0%}",
        " / ".join(str(kinds.count(kind)) for kind in ("not found", "cut", "misread")),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="JSON lines with `question` and `answers`")
    parser.add_argument(
        "--corpus", type=Path, help="JSON lines with `title` and `text`; default: corpus.jsonl beside it"
    )
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--systems", default="plain,zero-shot-react,plan-and-solve", help=SYSTEMS)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--textbook-count", type=int, default=5, help="they take minutes a question")
    parser.add_argument(
        "--out", type=Path, default=Path("benchmarks/runs/latest"), help="delete it to start afresh"
    )
    arguments = parser.parse_args()

    rows = read_rows(arguments.questions)[arguments.skip :][: arguments.count]
    corpus_path = arguments.corpus or arguments.questions.with_name("corpus.jsonl")
    corpus = read_rows(corpus_path) if arguments.corpus or corpus_path.exists() else []
    llm = load_llm(arguments.model)
    arguments.out.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[Row]] = {name: [] for name in arguments.systems.split(",")}
    with ExitStack() as stack:
        systems = {name: build(name, llm, corpus, stack) for name in results}
        warm: set[str] = set()
        # Interleaved, so that a change in the machine's speed falls on every system alike; and staggered,
        # so that none finds in the cache what another has just read for the same question.
        turns = [
            (index + 4 * lag, index, name) for index in range(len(rows)) for lag, name in enumerate(systems)
        ]
        for _, index, name in sorted(turns):
            row, system, textbook = rows[index], systems[name], name.startswith("textbook-")
            if textbook and index >= arguments.textbook_count:
                continue
            label = re.sub(r"\W+", "-", f"{Path(arguments.model).name}-{name}")
            path = arguments.out / label / f"{sha256(row['question'].encode()).hexdigest()[:16]}.json"
            if not path.exists():
                if name not in warm and not textbook:
                    warm.add(name)
                    system({"question": "Who named 2 of the moons?"})  # fixed prompts are read off the clock
                path.parent.mkdir(exist_ok=True)
                path.with_suffix(".partial").write_text(json.dumps(row | system(row)), encoding="utf-8")
                path.with_suffix(".partial").replace(path)
            results[name].append(json.loads(path.read_text(encoding="utf-8")))
    print("| System | Questions | EM | F1 | F1 over the first | Seconds | Tokens read / written | Answered "
          "| Wrong answer shown | Not found / cut / misread |")  # fmt: skip
    print("|---" * 10 + "|")
    for name, found in results.items():
        print(summary(name, rows, found, next(iter(results.values()))))


if __name__ == "__main__":
    main()
