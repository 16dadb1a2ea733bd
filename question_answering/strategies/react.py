"""Zero-shot ReAct: act, observe, think, and act again, until the model finishes or the budget ends."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from langchain_core.tools import BaseTool

from question_answering.asking import Lines, Role, literal
from question_answering.events import Thought
from question_answering.evidence.comparing import COMPARE
from question_answering.evidence.facts import SENTENCE, VALUE, Fact, weigh
from question_answering.evidence.passages import as_text
from question_answering.evidence.ranking import UNRELATED, Ranked, passages_in, reading_budget
from question_answering.prompts.research import (
    FINISH,
    NOT_SURE,
    NOTHING_NEW,
    NOTHING_READ,
    UNKNOWN,
    asking,
    decider,
    not_in_text,
)
from question_answering.request import Request, Task
from question_answering.research.actions import Result, act, computes, unread_figures
from question_answering.research.notebook import Section
from question_answering.research.routing import described
from question_answering.research.searching import (
    at_a_glance,
    consult,
    follow_leads,
    rank,
    search_elsewhere,
    take_notes,
    to_read,
    wants_prose,
)
from question_answering.research.toolbox import Toolbox
from question_answering.traits import traits_of

_FINISH = rf"{FINISH}\[{VALUE}\]"
_SIDE = r"[^\n\];:=0-9][^\n\];:=]{0,60}: [^\n\];:=]{1,35}"
_SETBACKS = 3  # steps that bring nothing, before the run ends with what it has


def roles(tools: Mapping[str, BaseTool]) -> list[Role]:
    return [decider(*described(tools), in_steps=in_steps) for in_steps in (False, True)]


def research(request: Request, toolbox: Toolbox, tool: BaseTool) -> Iterator[Fact | Section]:
    if request.task is Task.OPERATE:
        first = act(toolbox, request, tool.name, request.question)
    else:
        toolbox.spend_step()
        first = Result(consult(toolbox, request, tool, request.query))
        if computed := toolbox.notebook.computed:
            if request.task is not Task.STEPS or traits_of(computed[0].call.tool).alongside:
                return
            first = Result(worked=str(computed[0].findings)[:400])
        elif wants_prose(request, first.ranked):
            yield Section(request.question, take_notes(toolbox, request, first.ranked))
            return
        elif found := at_a_glance(toolbox, request, first.ranked):
            yield found
            return
        elif _is_hopeless(request, toolbox, first):
            return
    if fact := _Loop(request, toolbox).run(first):
        yield fact


def _is_hopeless(request: Request, toolbox: Toolbox, first: Result) -> bool:
    """Every source has failed, or has nothing near a simple question, even in other words."""
    if not first.ranked:
        return all(seen.error for seen in toolbox.notebook.observations.values())
    is_far = first.ranked[0].score < UNRELATED / 2 and not first.ranked[0].excerpt.source.private
    return is_far and request.task is not Task.STEPS and bool(toolbox.notebook.reworded)


@dataclass(slots=True)
class _Loop:
    request: Request
    toolbox: Toolbox
    turns: list[str] = field(default_factory=list)  # the engine reads each only once
    shown: list[Ranked] = field(default_factory=list)
    worked: list[str] = field(default_factory=list)
    taken: set[tuple[str, str]] = field(default_factory=set)

    def run(self, first: Result) -> Fact | None:
        request, toolbox = self.request, self.toolbox
        setbacks, best, allowed = 0, None, self._actions()
        if request.task is not Task.STEPS or first.worked or toolbox.notebook.addressed:
            observation = self._observe(first, request.question)
        elif shown := follow_leads(toolbox, request, first.ranked):
            self.shown, observation = shown, as_text(passages_in(shown))
        else:  # text that is beside the point leads a small model astray, where a blank page has it search
            observation, allowed = NOTHING_READ, self._actions(finish=False, compute=False)
        while True:
            thought, name, text = self._decide(observation, allowed if setbacks < _SETBACKS else _FINISH)
            allowed, is_last = self._actions(), setbacks >= _SETBACKS
            unread = self._unread_figures(
                f"{thought} {text}" if name == FINISH else text if computes(self.toolbox, name) else ""
            )
            if name == FINISH:
                if request.task is Task.OPERATE and not self.shown:
                    return None  # what the tools reported is the answer, whatever the model makes of it
                fact = weigh(
                    request.question, thought, text, self.shown, self.worked, toolbox.notebook.reworded
                )
                best = max(filter(None, (best, fact)), key=lambda fact: fact.confidence, default=None)
                if (best and best.is_sure) or is_last or (setbacks and request.task is not Task.STEPS):
                    return best
            elif not unread:
                result = self._act(name, text)
                observation = self._observe(result, text)
                if name == COMPARE and result.worked:  # after which a small model tends to start again
                    allowed = self._actions(search=False)
                if observation == NOTHING_NEW and best:
                    return best  # it has answered from this text once, and would only do so again
                setbacks += 2 * (observation == NOTHING_NEW)
                continue
            setbacks += 1
            if unread or (request.task is Task.STEPS and text != UNKNOWN):
                observation = not_in_text(unread) if unread else NOT_SURE if best else not_in_text(text)
                allowed = self._actions(finish=False, compute=name == FINISH)
            elif search_elsewhere(toolbox, request, request.query):
                observation = self._observe(Result(rank(toolbox, request, request.query)), request.question)
            else:
                return best

    @property
    def _role(self) -> Role:
        return decider(*described(self.toolbox.tools), in_steps=self.request.task is Task.STEPS)

    def _actions(self, *, finish: bool = True, compute: bool = True, search: bool = True) -> str:
        """A pattern for what the model may do next."""
        # Outside English a small model's own queries are mostly noise, so code chooses where to look next.
        search &= self.request.language == "en" or self.request.task in (Task.STEPS, Task.OPERATE)
        names = [
            literal(name)
            for name in self.toolbox.tools
            if (compute if computes(self.toolbox, name) else search)
        ]
        tools = [rf"({'|'.join(names)})\[[^\n\]]{{1,200}}\]"] * bool(names)
        return (
            "|".join([*tools, *[rf"{COMPARE}\[{_SIDE}(; {_SIDE}){{1,2}}\]"] * compute, *[_FINISH] * finish])
            or _FINISH
        )

    def _observe(self, result: Result, query: str) -> str:
        tokens = reading_budget() * (2 if self.shown else 3) // 3
        simple = query != self.request.question
        new = to_read(self.toolbox, query, result.ranked, tokens, passages_in(self.shown), simple=simple)
        self.shown += new
        self.worked += filter(None, [result.worked])
        return result.worked or result.error or as_text(passages_in(new)) or NOTHING_NEW

    def _decide(self, observation: str, actions: str) -> tuple[str, str, str]:
        request, run = self.request, self.toolbox.run
        self.turns.append(asking([observation], request.question, request.language, run.options.instructions))
        shape = Lines((f"Finding: {SENTENCE}", f"Action: ({actions})"), 2)
        self.turns.append(run.model.ask(self._role, self.turns, shape, max_tokens=520).text)
        thought, _, chosen = self.turns[-1].removeprefix("Finding: ").partition("\nAction: ")
        name, _, text = chosen.removesuffix("]").partition("[")
        if self._unread_figures(thought):  # or the next step would take them for something that it had read
            self.turns[-1] = self.turns[-1].replace(thought, "One figure is still missing.")
        elif name != FINISH:
            run.emit(Thought(thought))
        return thought, name, text.strip()

    def _act(self, name: str, text: str) -> Result:
        if not text or any(
            f"[{text}]" in reply for role in roles(self.toolbox.tools) for _, reply in role.examples
        ):
            text = self.request.query
        if (name, text) in self.taken:
            return Result()
        self.taken.add((name, text))
        return act(self.toolbox, self.request, name, text)

    def _unread_figures(self, text: str) -> str:
        return unread_figures(text, [self.request.question, as_text(passages_in(self.shown)), *self.worked])
