"""What we are measured against, on the same model and the same search."""

import time
import warnings
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import Tool

from benchmarks.data import Row
from question_answering.asking import Model, Role
from question_answering.llm.bound import bind
from question_answering.llm.machine import usable_cores
from question_answering.run import Run

PLAIN = Role(
    "plain",
    "Answer the question from the paragraphs. Reply with a short phrase only.",
    (
        (
            "The Salt Road: The Salt Road is a 1994 film directed by Mira Olsen.\n"
            "Mira Olsen: Mira Olsen is a Danish director, born in Aarhus.\n"
            "Question: In which city was the director of The Salt Road born?",
            "Aarhus",
        ),
        (
            "Kestrel Weekly: Kestrel Weekly is a magazine founded in 1971.\n"
            "Open Field: Open Field is a magazine founded in 1948.\n"
            "Question: Which magazine was founded first, Kestrel Weekly or Open Field?",
            "Open Field",
        ),
        (
            "Avon Hall: Avon Hall is the home of the Linden Orchestra. It has 1,250 seats.\n"
            "Question: How many seats does the home of the Linden Orchestra have?",
            "1,250",
        ),
        (
            "Paul Renner: Paul Renner is a French chemist.\nIda Moss: Ida Moss was a British chemist.\n"
            "Question: Are Paul Renner and Ida Moss both chemists?",
            "yes",
        ),
        (
            "Mount Tal: Mount Tal is a peak in Peru.\nMount Eske: Mount Eske is a peak in Norway.\n"
            "Question: Are Mount Tal and Mount Eske in the same country?",
            "no",
        ),
    ),
)
PLAIN_PROSE = Role("plain", "Answer the last question from the paragraphs, in one to three sentences.")


def paragraphs(search: BaseRetriever, query: str) -> str:
    return "\n".join(f"{hit.metadata['title']}: {hit.page_content}" for hit in search.invoke(query))


def measured(llm: BaseLanguageModel, answer: Callable[[Model], str | None]) -> Row:
    run, started = Run(), time.monotonic()
    text = answer(bind(llm, run))
    return {
        "answer": text,
        "output": text or "",
        "status": "answered",
        "usage": run.usage | {"seconds": time.monotonic() - started},
    }


def plain(llm: BaseLanguageModel, search: BaseRetriever, question: str) -> Row:
    """Retrieve-then-read. It runs on our engine, so its examples are cached just as our prompts are."""

    def answer(model: Model) -> str:
        return model.ask(
            PLAIN, f"{paragraphs(search, question)}\nQuestion: {question}", max_tokens=16
        ).text.strip()

    return measured(llm, answer)


def plain_prose(llm: BaseLanguageModel, search: BaseRetriever, row: Row) -> Row:
    """The same for a few sentences. It sees the last two exchanges, and searches with the last two questions."""
    history = row.get("history", [])[-4:]
    asked = [turn["text"] for turn in history if turn["role"] == "user"][-1:]
    found = paragraphs(search, " ".join([*asked, row["question"]]))
    turns = [*(turn["text"][:400] for turn in history), f"{found}\nQuestion: {row['question']}"]
    return measured(llm, lambda model: model.ask(PLAIN_PROSE, turns, max_tokens=160).text.strip())


def textbook(kind: str, model_path: str, search: BaseRetriever) -> Callable[[str], Row]:
    """LangChain's ReAct or PlanAndExecute agent, set up as its tutorials do, but on every core."""
    warnings.simplefilter("ignore")
    from langchain_classic.agents import initialize_agent
    from langchain_community.llms import LlamaCpp
    from langchain_experimental.plan_and_execute import PlanAndExecute, load_agent_executor, load_chat_planner

    llm = LlamaCpp(
        model_path=model_path,
        temperature=0.75,
        top_p=0.95,
        n_ctx=4096,
        n_batch=512,
        n_threads=usable_cores(),
        verbose=False,
    )
    queries: list[str] = []
    tools = [
        Tool("Search", lambda query: queries.append(query) or paragraphs(search, query), "Looks up facts.")
    ]
    agent: Any
    if kind == "react":
        agent = initialize_agent(
            tools, llm, handle_parsing_errors=True, max_iterations=6, max_execution_time=120
        )
    else:
        executor = load_agent_executor(llm, tools)
        executor.chain.max_execution_time = 30  # a step; by default it has no limit in time
        agent = PlanAndExecute(planner=load_chat_planner(llm), executor=executor)

    def answer(question: str) -> Row:
        queries.clear()
        started = time.monotonic()
        try:
            text, status = agent.invoke({"input": question})["output"], "answered"
        except Exception as error:  # noqa: BLE001 - how they fail is part of the result
            text, status = None, type(error).__name__
        steps = [{"tool": "Search", "input": query} for query in queries]
        return {
            "answer": text,
            "status": status,
            "steps": steps,
            "usage": {"seconds": time.monotonic() - started},
        }

    return answer
