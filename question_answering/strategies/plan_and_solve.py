"""Plan-and-solve: a planner writes steps, workers run them, and a solver answers from what they found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from langchain_core.tools import BaseTool

from question_answering.asking import Lines, Role, literal
from question_answering.events import Planned, PlanStep
from question_answering.evidence.comparing import COMPARE
from question_answering.evidence.facts import Fact, read
from question_answering.evidence.numbers import quantities
from question_answering.evidence.passages import Excerpt
from question_answering.evidence.ranking import PLAIN, Ranked, choose, passages_in, reading_budget
from question_answering.prompts.research import planner
from question_answering.request import ON_FILES, SHORT_ANSWER, Form, Request, Task
from question_answering.research.actions import act, computes, unread_figures
from question_answering.research.notebook import Call, Section
from question_answering.research.routing import described
from question_answering.research.searching import (
    at_a_glance,
    best_of,
    consult,
    find_value,
    follow_leads,
    rank,
    search_elsewhere,
    take_notes,
    to_read,
    wants_prose,
)
from question_answering.research.toolbox import Toolbox
from question_answering.traits import traits_of

_REFERENCE = re.compile(r"#(E[0-9])(?![0-9])")
_MOST_STEPS = 6
_TEXT = r"[^\n\]#]"


@dataclass(slots=True)
class _Work:
    """What the steps have found, for the solver."""

    values: dict[str, str] = field(default_factory=dict)
    quoted: list[Ranked] = field(default_factory=list)  # what the values rest on
    worked: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)  # each step whose value is sure, with that value
    is_doubtful: bool = False  # some step is not among them
    unread: dict[str, Sequence[Ranked]] = field(default_factory=dict)  # by query: steps that gave no value


def roles(tools: Mapping[str, BaseTool]) -> list[Role]:
    summaries, search, calculator = described(tools)
    return [planner(summaries, search or next(iter(tools), "search"), calculator)]


def research(request: Request, toolbox: Toolbox, tool: BaseTool) -> Iterator[Fact | Section]:
    plan = _make_plan(request, toolbox, tool)
    toolbox.run.emit(Planned(tuple(plan)))
    work = _carry_out(plan, request, toolbox)
    if toolbox.notebook.computed and not (work.quoted or work.unread):
        return
    if wants_prose(request, next(iter(work.unread.values()), ())):
        ranked = best_of(*work.unread.values(), rank(toolbox, request, request.query))
        yield Section(request.question, take_notes(toolbox, request, ranked))
        return
    is_simple = len(plan) == 1 and work.unread
    found = at_a_glance(toolbox, request, rank(toolbox, request, request.query)) if is_simple else None
    if found := found or _solve(request, toolbox, tool, work):
        yield found


def _make_plan(request: Request, toolbox: Toolbox, tool: BaseTool) -> list[PlanStep]:
    has_one_job = request.task in ON_FILES | {Task.CALCULATE, Task.FETCH} or traits_of(tool).cue
    if has_one_job or not toolbox.run.model_writes(request.language):
        # A paraphrase could only lose detail.
        asked = request.message if traits_of(tool).cue else request.question
        return [PlanStep("E1", tool.name, request.query if traits_of(tool).searches else asked)]
    patterns = [rf"#E1 = {literal(tool.name)}\[{_TEXT}{{1,200}}\]"]
    patterns += [_step_pattern(number, toolbox) for number in range(2, _MOST_STEPS + 1)]
    shape = Lines(tuple(patterns), required=2 if request.task is Task.STEPS else 1)
    (role,) = roles(toolbox.tools)
    written = toolbox.run.model.ask(role, request.question, shape, max_tokens=700).text
    toolbox.gate.derived(written, request.question)
    steps = []
    for line in written.split("\n"):
        label, _, rest = line[1:-1].partition(" = ")
        name, _, text = rest.partition("[")
        needs = tuple(dict.fromkeys(_REFERENCE.findall(text)))
        is_copied = not needs and any(f"[{text}]" in plan for _, plan in role.examples)
        steps.append(PlanStep(label, name, request.query if is_copied or not text.strip() else text, needs))
    return steps


def _step_pattern(number: int, toolbox: Toolbox) -> str:
    """A step can refer only to steps before it."""
    earlier, names = f"#E[1-{number - 1}]", "|".join(map(literal, toolbox.tools))
    side = rf"[^\n\]#;:]{{1,70}}: {earlier}"
    uses_tool = rf"({names})\[{_TEXT}{{0,120}}({earlier}{_TEXT}{{0,100}}){{0,3}}\]"
    return rf"#E{number} = ({uses_tool}|{COMPARE}\[{side}(; {side}){{1,3}}\])"


def _carry_out(plan: Sequence[PlanStep], request: Request, toolbox: Toolbox) -> _Work:
    """In waves: the searches of all steps that are ready go out side by side."""
    work, waiting = _Work(), list(plan)
    while wave := [step for step in waiting if work.values.keys() >= set(step.needs)]:
        waiting = [step for step in waiting if step not in wave]
        texts = {step: _filled(step, work.values, toolbox) for step in wave}
        if not any(traits_of(tool).alongside and traits_of(tool).built_in for tool in toolbox.searchers):
            tools = {step: toolbox.tools[step.tool] for step in wave if step.tool != COMPARE}
            toolbox.call_all(
                [Call.of(t, texts[s], s.label) for s, t in tools.items() if traits_of(t).searches]
            )
        for step, text in texts.items():
            if computes(toolbox, step.tool) and unread_figures(
                _REFERENCE.sub("", step.input), [request.question]
            ):
                continue
            result = act(toolbox, request, step.tool, text, step.label)
            if result.worked:
                work.values[step.label] = result.value
                work.worked.append(result.worked)
            elif step.tool != COMPARE:  # names cannot be put in order, but the solver can tell them apart
                is_needed = any(step.label in later.needs for later in waiting)
                is_link = is_needed or (len(plan) > 1 and request.task in SHORT_ANSWER)
                fact = find_value(toolbox, text, result.ranked, step.label) if is_link else None
                _take_in(work, step, text, result.ranked, fact)
    work.is_doubtful |= bool(waiting)
    return work


def _take_in(work: _Work, step: PlanStep, query: str, ranked: Sequence[Ranked], fact: Fact | None) -> None:
    if fact:
        work.values[step.label] = fact.value
        work.quoted += [Ranked(Excerpt((passage,)), PLAIN) for passage in fact.support]
    if fact and fact.is_sure:
        work.settled.append(f"{query} {fact.value}")
    else:
        work.is_doubtful = True
    if ranked and not fact:
        work.unread[query] = ranked


def _filled(step: PlanStep, values: Mapping[str, str], toolbox: Toolbox) -> str:
    calculates = step.tool != COMPARE and traits_of(toolbox.tools[step.tool]).calculates

    def value(found: re.Match[str]) -> str:
        text = values[found[1]] if found[1] in step.needs else found[0]
        return f"{figures[0][0]:f}" if calculates and (figures := quantities(text)) else text

    return _REFERENCE.sub(value, step.input)


def _solve(request: Request, toolbox: Toolbox, tool: BaseTool, work: _Work) -> Fact | None:
    shown, tokens = list(work.quoted), reading_budget() // max(len(work.unread), 1)
    for query, ranked in work.unread.items():
        shown += to_read(
            toolbox,
            query,
            ranked,
            tokens,
            passages_in(shown),
            simple=request.form is not Form.VERDICT and bool(work.quoted),
        )
    # What follows from steps that are all sure is as good as a sum, though no one quote says it.
    fact = read(request.question, shown, work.worked if work.is_doubtful else [*work.settled, *work.worked])
    if fact and fact.is_sure:
        return fact
    # The plan came to nothing, so the question is searched as it was asked.
    ranked = consult(toolbox, request, tool, request.query)
    if request.task is Task.STEPS:
        ranked = follow_leads(toolbox, request, ranked)
    elif search_elsewhere(toolbox, request, request.query):
        ranked = rank(toolbox, request, request.query)
    more = choose(ranked, reading_budget(), seen=passages_in(shown))
    again = read(request.question, [*shown, *more], work.worked) if more else None
    return max(filter(None, (fact, again)), key=lambda fact: fact.confidence, default=None)
