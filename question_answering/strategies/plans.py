"""What a plan may look like, and getting one from the model."""

import re
from collections.abc import Sequence

from question_answering.asking import Lines, Role, literal
from question_answering.events import PlanStep
from question_answering.evidence.descriptions import asking_for
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.routing import further_tools, has_several_parts, tool_list
from question_answering.strategies.unnesting import first_unnamed
from question_answering.traits import traits_of

READ = "read"  # the step that asks the model for one short value from earlier evidence
REFERENCE = re.compile(r"#(E[0-9])(?![0-9])")
_MOST_STEPS = 4
_TEXT = r"[^\n\]#]"

_EXAMPLES = (
    (
        "Where was the author of The Glass Orchard born?",
        ("Who is the author of The Glass Orchard?", "Where was #E1 born?"),
    ),
    ("How deep is Lake Orin?", ("How deep is Lake Orin?",)),
    ("Who is Lena Ruiz's maternal uncle?", ("Who is the mother of Lena Ruiz?", "Who is the brother of #E1?")),
    (
        "What river flows through the city where the maker of Zeta is based?",
        ("Who is the maker of Zeta?", "In which city is #E1 based?", "What river flows through #E2?"),
    ),
    (
        "Ivy Chen starred in a sitcom that aired on which network?",
        ("Which sitcom did Ivy Chen star in?", "On which network did #E1 air?"),
    ),
)


def planner_for(inquiry: Inquiry) -> Role:
    tools = inquiry.toolbox.tools.values()
    search = next((tool.name for tool in inquiry.searchers), None)
    examples = [(asked, [(search, step) for step in steps]) for asked, steps in _EXAMPLES] if search else []
    if calculator := next((tool.name for tool in tools if traits_of(tool).calculates), None):
        examples.insert(1, ("What is 7 times 12?", [(calculator, "7 * 12")]))
        if search:
            examples.insert(
                3,
                (
                    "What is half the height of Mount Arl?",
                    [(search, "How high is Mount Arl?"), (calculator, "#E1 / 2")],
                ),
            )
    return Role(
        "planner",
        "Write a short plan. Each step asks one tool one thing, and may use an earlier result, such as #E1.\n"
        f"{tool_list(tools)}\n{READ}: Get a value from what earlier steps found.",
        tuple(
            (asked, "\n".join(f"#E{n} = {tool}[{text}]" for n, (tool, text) in enumerate(steps, 1)))
            for asked, steps in examples
        ),
    )


def make_plan(inquiry: Inquiry, question: str, first_tool: str, setback: str = "") -> list[PlanStep]:
    """`setback` says what went wrong with the last plan."""
    traits = traits_of(inquiry.toolbox.tools[first_tool])
    if not setback and not traits.searches and (traits.calculates or not has_several_parts(question)):
        return [
            PlanStep("E1", first_tool, question)
        ]  # one tool does it all, and a paraphrase only loses detail
    searches = traits.searches and not setback
    if searches and not has_several_parts(question) and "#" not in question:
        unnested = _unnested(inquiry, question, first_tool)
        if len(unnested) > 1:
            return unnested
    role, prompt = planner_for(inquiry), f"{question}\n{setback}".strip()
    names = [tool.name for tool in further_tools(inquiry, question)]
    tools = [[first_tool] if searches else names, *[[*names, READ]] * (_MOST_STEPS - 1)]
    inputs = [_input_pattern(n) for n in range(1, _MOST_STEPS + 1)]
    patterns = [
        rf"#E{n} = ({'|'.join(map(literal, offered))})\[{text}\]"
        for n, (offered, text) in enumerate(zip(tools, inputs, strict=True), 1)
    ]
    shape = Lines(tuple(patterns))
    steps: list[PlanStep] = []
    for line in inquiry.model.ask(role, prompt, shape, max_tokens=500).text.split("\n"):
        label, _, rest = line[1:-1].partition(" = ")
        tool, _, text = rest.partition("[")
        if not text.strip() or (
            any(f"[{text}]" in plan for _, plan in role.examples) and not REFERENCE.search(text)
        ):
            text = question
        steps.append(_step(label, tool, text))
    return steps


def _step(label: str, tool: str, text: str) -> PlanStep:
    # The question itself may hold something that looks like a reference.
    needs = [need for need in REFERENCE.findall(text) if 0 < int(need[1:]) < int(label[1:])]
    return PlanStep(label, tool, text, tuple(dict.fromkeys(needs)))


def _unnested(inquiry: Inquiry, question: str, tool: str) -> list[PlanStep]:
    """A step for each thing that the question only describes, and then what is left of it."""
    texts: list[str] = []
    while len(texts) < _MOST_STEPS - 1 and (description := first_unnamed(inquiry, question)):
        texts.append(asking_for(description))
        question = question.replace(description, f"#E{len(texts)}")
    return [_step(f"E{number}", tool, text) for number, text in enumerate([*texts, question], 1)]


def _input_pattern(number: int) -> str:
    """A step can refer only to steps before it."""
    return (
        rf"{_TEXT}{{0,200}}"
        if number == 1
        else rf"{_TEXT}{{0,100}}(#E[1-{number - 1}]{_TEXT}{{0,60}}){{0,3}}"
    )


def mirrored(steps: Sequence[PlanStep], subject: str, other: str) -> list[PlanStep]:
    """The same steps for the other side of a comparison."""

    def shifted(label: str) -> str:
        return f"E{int(label[1:]) + len(steps)}"

    return [
        PlanStep(
            shifted(step.label),
            step.tool,
            REFERENCE.sub(lambda match: f"#{shifted(match[1])}", step.input.replace(subject, other)),
            tuple(map(shifted, step.needs)),
        )
        for step in steps
    ]
