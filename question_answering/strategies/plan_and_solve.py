"""Plan-and-solve: a planner writes steps, workers run them, and a solver answers from the evidence."""

from collections.abc import Mapping, Sequence

from langchain_core.tools import BaseTool

from question_answering.asking import Role
from question_answering.events import Planned, PlanStep
from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.questions import parse
from question_answering.strategies.comparing import Comparison, comparison_in
from question_answering.strategies.concluding import conclude
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.plans import READ, REFERENCE, make_plan, mirrored, planner_for
from question_answering.strategies.reading import Reading
from question_answering.strategies.routing import call_for
from question_answering.strategies.steps import find_value, solve
from question_answering.strategies.toolbox import Call
from question_answering.traits import traits_of


def research(inquiry: Inquiry, tool: BaseTool) -> None:
    question = inquiry.question
    comparison = comparison_in(parse(question)) if traits_of(tool).searches else None
    sides = _plan_both_sides(inquiry, tool, comparison) if comparison else []
    plan = sides or make_plan(inquiry, question, tool.name)
    values, setback = _work(inquiry, plan, read_all=bool(sides))
    if setback:
        plan = make_plan(inquiry, question, tool.name, setback)
        values, _ = _work(inquiry, plan, read_all=False)
    elif comparison and sides and len(values) == len(plan):
        readings = [values[step.label] for step in plan]
        if decided := comparison.decide(
            inquiry, question, [readings[: len(plan) // 2], readings[len(plan) // 2 :]]
        ):
            return conclude(inquiry, decided)
    if traits_of(tool).searches and not inquiry.computed:
        inquiry.research(Call.of(tool, question))
    last = _filled(plan[-1], values) if plan[-1].needs and _is_ready(plan[-1], values) else ""
    return conclude(inquiry, solve(inquiry, list(values.values()), last))


def roles(inquiry: Inquiry) -> list[Role]:
    return [planner_for(inquiry)]


def _plan_both_sides(inquiry: Inquiry, tool: BaseTool, comparison: Comparison) -> list[PlanStep]:
    """The model plans one side of a comparison, and the other side gets the same steps."""
    first, second = comparison.subjects
    if not (question := comparison.question_about(first)):
        return []
    # A fact about the subject itself is one step, which a planner could only reword.
    steps = (
        make_plan(inquiry, question, tool.name)
        if comparison.through
        else [PlanStep("E1", tool.name, question)]
    )
    return steps + mirrored(steps, first, second) if first in steps[0].input else []


def _is_ready(step: PlanStep, values: Mapping[str, Reading]) -> bool:
    return all(need in values and values[need].value for need in step.needs)


def _filled(step: PlanStep, values: Mapping[str, Reading]) -> str:
    return REFERENCE.sub(
        lambda found: (values[found[1]].value or "") if found[1] in step.needs else found[0], step.input
    )


def _work(inquiry: Inquiry, plan: Sequence[PlanStep], *, read_all: bool) -> tuple[dict[str, Reading], str]:
    """Run the steps in waves. Returns their values, and what went wrong if a step came to nothing."""
    inquiry.run.emit(Planned(tuple(plan)))
    values: dict[str, Reading] = {}
    waiting, setback = list(plan), ""
    while wave := [step for step in waiting if _is_ready(step, values)]:
        waiting = [step for step in waiting if step not in wave]
        texts = {step: _filled(step, values) for step in wave}
        calls = {step: _call(inquiry, step, text) for step, text in texts.items() if step.tool != READ}
        observations = dict(zip(calls, inquiry.look_up(list(calls.values())), strict=True))
        for step, text in texts.items():
            seen = observations.get(step)
            if seen and (seen.findings.value or seen.findings.report):
                values[step.label] = Reading(text, seen.findings.value or seen.findings.report, trust=1.0)
            elif not seen or (
                seen.findings and (read_all or any(step.label in later.needs for later in waiting))
            ):
                values[step.label] = find_value(inquiry, text, step.label)
            if (seen and seen.outcome != "ok") or (step.label in values and not values[step.label].value):
                setback = f"This gave nothing, so try another way: {step.tool}[{text}]"
    return values, setback


def _call(inquiry: Inquiry, step: PlanStep, text: str) -> Call:
    inquiry.toolbox.spend_step()
    tool = inquiry.toolbox.tools[step.tool]
    if (
        traits_of(tool).calculates
        and len(find_numbers(text)) < 2
        and not step.needs
        and text != inquiry.question
    ):
        text = f"{inquiry.question}\n{text}"  # "double the given number": the question has that number
    return call_for(inquiry, tool, text, step.label)
