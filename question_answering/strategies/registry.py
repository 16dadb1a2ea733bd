"""Every strategy, one entry each. A strategy's module has `research(request, toolbox, tool)`."""

from dataclasses import dataclass

from question_answering.errors import InputError


@dataclass(frozen=True, slots=True)
class Entry:
    module: str
    help: str


STRATEGIES = {
    "zero-shot-react": Entry("react", "Looks something up, then decides what to do next. The quickest."),
    "plan-and-solve": Entry(
        "plan_and_solve", "Plans its steps first. Best for comparisons and chains of facts."
    ),
    "self-ask": Entry("self_ask", "Asks itself one follow-up question at a time."),
    "report": Entry("report", "Outlines a topic and writes a cited brief. Takes the longest."),
}


def find_strategy(name: str) -> Entry:
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy called {name!r}. Choose from: {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]
