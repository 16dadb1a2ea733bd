"""Rate a model and our strategies against the alternatives, on any question file. Resumes when interrupted."""

import argparse
import json
import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable

from benchmarks import baselines, stepwise
from benchmarks.columns import TABLES, table
from benchmarks.data import Row, Search, read_rows, squad_set
from question_answering import load_agent, load_llm
from question_answering.callbacks import EventHandler
from question_answering.events import Event, PromptSent
from question_answering.evidence.words import language_of
from question_answering.settings import load_settings
from question_answering.strategies.registry import STRATEGIES

System = Callable[[Row], Row]
SYSTEMS = f"""plain, plain-prose, stepwise, textbook-react, textbook-plan, or a strategy
({", ".join(STRATEGIES)}). After a strategy,
:no-gold hides the gold articles, :only-gold gives nothing else, :wikipedia serves the corpus from MediaWiki with the
default tools on, and :TOOL gives it that tool alone."""


def ask(agent: Runnable, row: Row) -> Row:
    events: list[Event] = []
    history = [(turn["role"], turn["text"]) for turn in row.get("history", ())]
    inputs = {"input": row["question"], "chat_history": history}
    result = agent.invoke(inputs, {"callbacks": [EventHandler(events.append)]})
    # The examples are the same every time, so only the end of each prompt is kept.
    prompts = [[e.role, e.prompt[-1800:], e.reply] for e in events if isinstance(e, PromptSent)]
    return {**result, "prompts": prompts}


def build(name: str, llm: BaseLanguageModel, corpus: list[Row], stack: ExitStack) -> System:
    search = Search.over(corpus)
    if name == "plain":
        return lambda row: baselines.plain(llm, search, row["question"])
    if name == "plain-prose":
        return lambda row: baselines.plain_prose(llm, search, row)
    if name == "stepwise":
        return lambda row: baselines.measured(llm, lambda model: stepwise.solve(model, row["question"]))
    if name.startswith("textbook-"):
        textbook = baselines.textbook(name.removeprefix("textbook-"), llm.model_path, search)
        return lambda row: textbook(row["question"])
    strategy, _, variant = name.partition(":")
    if variant == "wikipedia":
        from tests.mediawiki import mediawiki

        articles = {row["title"]: row["text"].replace("\n", "\n\n") for row in corpus}
        os.environ["QA_WIKIPEDIA_URL"] = stack.enter_context(
            mediawiki(articles, language_of(corpus[0]["text"]))
        )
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "questions", type=Path, help="JSON lines with `question` and `answers`, or SQuAD's .json"
    )
    parser.add_argument(
        "--corpus", type=Path, help="JSON lines with `title` and `text`; default: corpus.jsonl beside it"
    )
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--systems", default="plain,zero-shot-react,plan-and-solve", help=SYSTEMS)
    parser.add_argument(
        "--score",
        choices=TABLES,
        default="exact",
        help="lead for nq; prose for clapnq and mtrag; letters for KorQuAD",
    )
    parser.add_argument("--type", help="only questions of this type, such as answerable")
    parser.add_argument("--lower-case", action="store_true", help="ask as many people type")
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--textbook-count", type=int, default=5, help="they take minutes a question")
    parser.add_argument(
        "--out", type=Path, default=Path("benchmarks/runs/latest"), help="delete it to start afresh"
    )
    arguments = parser.parse_args()

    if arguments.questions.suffix == ".json":
        corpus, rows = squad_set(arguments.questions)
    else:
        rows, corpus_path = (
            read_rows(arguments.questions),
            arguments.corpus or arguments.questions.with_name("corpus.jsonl"),
        )
        corpus = read_rows(corpus_path) if arguments.corpus or corpus_path.exists() else []
    rows = [row for row in rows[arguments.skip :] if arguments.type in (None, row.get("type"))][
        : arguments.count
    ]
    if arguments.lower_case:
        rows = [row | {"question": row["question"].lower()} for row in rows]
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
            path = arguments.out / label / f"{sha256(repr(row).encode()).hexdigest()[:16]}.json"
            if not path.exists():
                if name not in warm and not textbook:
                    warm.add(name)
                    system({"question": "Who named 2 of the moons?"})  # fixed prompts are read off the clock
                path.parent.mkdir(exist_ok=True)
                path.with_suffix(".partial").write_text(json.dumps(row | system(row)), encoding="utf-8")
                path.with_suffix(".partial").replace(path)
            results[name].append(json.loads(path.read_text(encoding="utf-8")))
    print(table(TABLES[arguments.score], results))


if __name__ == "__main__":
    main()
