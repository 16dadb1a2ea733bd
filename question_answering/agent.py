"""`load_agent`: the one place that wires a model, tools and a strategy together."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from langchain_core.callbacks import dispatch_custom_event
from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import convert_to_messages
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool

from question_answering.errors import InputError, Stopped
from question_answering.events import EVENT_NAME, Finished, Result
from question_answering.llm.backend import Backend
from question_answering.llm.bound import BoundModel, backend_of
from question_answering.llm.judges import LocalJudges
from question_answering.llm.loading import load_llm
from question_answering.prompts.answers import WRITER
from question_answering.prompts.documents import SUMMARISER
from question_answering.prompts.research import READER, RECALLER, SPOTTER
from question_answering.prompts.tables import ANALYST
from question_answering.prompts.understanding import CONFIDANT, REWRITER
from question_answering.research.jobs import job_for
from question_answering.research.pipeline import Pipeline
from question_answering.run import Options, Run, checked_question, running
from question_answering.settings import Settings, load_settings
from question_answering.strategies.registry import find_strategy
from question_answering.tools.own import adopt
from question_answering.tools.registry import load_tools

# The page and the API build an agent for every question.
_role_model = cache(load_llm)


def load_agent(
    llm: BaseLanguageModel,
    tool_names: Sequence[str],
    strategy: str = "zero-shot-react",
    *,
    extra_tools: Sequence[BaseTool | BaseRetriever] = (),
) -> Runnable[Mapping[str, Any], Result]:
    """An agent that takes `{"input": question, "chat_history": messages}` and keeps no state between calls."""
    return RunnableLambda(_assemble(llm, tool_names, strategy, extra_tools).answer, name=strategy)


def warm_up(
    llm: BaseLanguageModel,
    tool_names: Sequence[str],
    strategy: str = "zero-shot-react",
    *,
    extra_tools: Sequence[BaseTool | BaseRetriever] = (),
    stop: threading.Event | None = None,
) -> None:
    """Have a local model read its fixed prompts now, so that the first question does not wait for that."""
    agent = _assemble(llm, tool_names, strategy, extra_tools)
    if hasattr(llm, "model_path") and hasattr(llm, "backend"):
        model = BoundModel(agent.backend, Run(options=Options(stop or threading.Event())), agent.by_role)
        # A strategy's module may name the roles that it starts with, in `roles(tools)`.
        own = agent.strategy.roles(agent.tools) if hasattr(agent.strategy, "roles") else []
        for_files = [ANALYST, SUMMARISER] * ("documents" in agent.tools)
        with suppress(Stopped):  # the short and the common first
            for role in [SPOTTER, RECALLER, WRITER, REWRITER, CONFIDANT, *own, *for_files, READER]:
                model.ask(role, "?", max_tokens=0)


@dataclass(frozen=True, slots=True)
class _Agent:
    backend: Backend
    by_role: Mapping[str, Backend]
    tools: Mapping[str, BaseTool]
    strategy: ModuleType
    settings: Settings
    model_name: str

    def answer(self, inputs: Mapping[str, Any], config: RunnableConfig) -> Result:
        started = time.monotonic()
        options = config.get("configurable", {}).get("options") or Options()
        run = Run(
            self._question(inputs),
            options,
            emit=lambda event: dispatch_custom_event(EVENT_NAME, event, config=config),
            deadline=started + (options.max_seconds or self.settings.max_seconds),
            judges=LocalJudges(self.settings),
            history=convert_to_messages(inputs.get("chat_history") or []),
        )
        run.bound_model = BoundModel(self.backend, run, self.by_role)
        max_steps = options.max_steps or self.settings.max_steps
        own_job = getattr(self.strategy, "job_for", job_for)  # a strategy may claim more requests as jobs
        pipeline = Pipeline(self.strategy.research, own_job, self.tools, max_steps, self.model_name)
        with running(run):
            answer, steps = pipeline.answer(run)
        run.usage["seconds"] = round(time.monotonic() - started, 2)
        result = Result(
            output=answer.text,
            answer=answer.short,
            status=answer.status,
            sources=answer.citations,
            steps=steps,
            usage=run.usage,
        )
        run.emit(Finished(result))
        return result

    def _question(self, inputs: Mapping[str, Any]) -> str:
        text = inputs.get("input") if isinstance(inputs, Mapping) else None
        if not isinstance(text, str):
            raise InputError('Give the question as text: agent.invoke({"input": "Who wrote Emma?"}).')
        return checked_question(text, self.settings)


def _assemble(
    llm: BaseLanguageModel, tool_names: Sequence[str], strategy: str, extra_tools: Sequence[object]
) -> _Agent:
    settings = load_settings()
    module = import_module(f"question_answering.strategies.{find_strategy(strategy).module}")
    if not isinstance(llm, BaseLanguageModel):
        raise InputError(f"load_agent takes a LangChain model, not {llm!r}. Get one from load_llm.")
    if "unnester" in settings.role_models:
        raise InputError(
            'QA_ROLE_MODELS names "unnester", which is no role. Name "planner" or "asker" instead.'
        )
    tools: dict[str, BaseTool] = {}
    for tool in [*load_tools(tool_names, settings), *map(adopt, extra_tools)]:
        name = f"{tool.name}-{len(tools) + 1}" if tool.name in tools else tool.name
        tools[name] = tool.model_copy(update={"name": name})
    by_role = {role: backend_of(_role_model(name)) for role, name in settings.role_models.items()}
    names = (getattr(llm, attribute, None) for attribute in ("model_path", "model_name", "model"))
    model_name = Path(next(filter(None, names), type(llm).__name__)).name.removesuffix(".gguf")
    return _Agent(backend_of(llm), by_role, tools, module, settings, model_name)
