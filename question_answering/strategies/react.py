"""Zero-shot ReAct: act, observe, and let the model decide again."""

from langchain_core.tools import BaseTool

from question_answering.asking import Lines, Role, literal
from question_answering.events import Thought
from question_answering.evidence.questions import parse
from question_answering.evidence.ranking import choose
from question_answering.evidence.words import mentions, terms
from question_answering.strategies.comparing import comparison_in
from question_answering.strategies.concluding import conclude
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import Reading, read, read_on
from question_answering.strategies.routing import call_for, further_tools, has_several_parts, tool_list
from question_answering.strategies.selecting import select
from question_answering.strategies.toolbox import Call
from question_answering.traits import traits_of

FINISH, LOOKUP = "finish", "lookup"


def research(inquiry: Inquiry, tool: BaseTool) -> None:
    inquiry.toolbox.spend_step()
    inquiry.research(call_for(inquiry, tool, inquiry.question))
    latest = best = _observe(inquiry, None)
    while not _settled(inquiry, best) and (action := _decide(inquiry, best)):
        inquiry.toolbox.spend_step()
        known, guessed = len(inquiry.evidence.sources) + len(inquiry.computed), best and best.value
        if isinstance(action, str):
            latest = _look_inside(inquiry, action, latest)
        else:
            inquiry.research(action)
            latest = latest if best and best.is_sure else _observe(inquiry, latest)
        best = latest if not best or (latest and latest.trust >= best.trust) else best
        if guessed or known == len(inquiry.evidence.sources) + len(inquiry.computed):
            break  # it has had its second try, or nothing new came of this one
    conclude(inquiry, best)


def _observe(inquiry: Inquiry, before: Reading | None) -> Reading | None:
    question = inquiry.question
    if not inquiry.evidence.sources or parse(question).form == "prose":
        return None
    if before:
        return read_on(inquiry, before)
    if (comparison := comparison_in(parse(question))) and not comparison.through:
        parts = [part for subject in comparison.subjects if (part := comparison.question_about(subject))]
        chains = [[read(inquiry, part, select(inquiry, part, inquiry.budget // 2))] for part in parts]
        if chains and (decided := comparison.decide(inquiry, question, chains)):
            return decided
    return read(inquiry, question, select(inquiry, question, inquiry.budget))


def _settled(inquiry: Inquiry, reading: Reading | None) -> bool:
    observations, tools = inquiry.toolbox.observations.values(), inquiry.toolbox.tools
    used = {observation.call.tool.name for observation in observations}
    if not any(observation.outcome == "ok" for observation in observations):
        return all(name in used or traits_of(tool).calculates for name, tool in tools.items())
    has_answer = bool(inquiry.computed or not reading or reading.is_sure or inquiry.addressed)
    only_sums = all(traits_of(tools[name]).calculates for name in used)
    more_to_do = has_several_parts(inquiry.question) and len(used) < min(len(tools), 3) and not only_sums
    return has_answer and not more_to_do


def decider_for(inquiry: Inquiry) -> Role:
    search = next(iter(inquiry.searchers), None)
    examples = [
        ("Request: Who wrote Emma?\nFound: Jane Austen", f"Thought: I have the answer.\nAction: {FINISH}")
    ]
    if search:
        examples.append(
            (
                "Request: Where was the architect of Tower Lune born?\nSeen: Tower Lune was designed by Ana Roig.",
                f"Thought: I need Ana Roig's birthplace.\nAction: {search.name}[Where was Ana Roig born?]",
            )
        )
    if calculator := next(
        (tool for tool in inquiry.toolbox.tools.values() if traits_of(tool).calculates), None
    ):
        examples.append(
            (
                "Request: What is a third of the height of Mount Arl?\nFound: 2,400 metres",
                f"Thought: I need a third of 2400.\nAction: {calculator.name}[2400 / 3]",
            )
        )
    actions = (
        f"{tool_list(inquiry.toolbox.tools.values())}\n{LOOKUP}: Find a phrase in the pages already open."
    )
    return Role(
        "next",
        f"Think briefly, then take the next action.\n{actions}\n{FINISH}: Nothing is left to do.",
        tuple(examples),
    )


def _decide(inquiry: Inquiry, reading: Reading | None) -> Call | str | None:
    """The next call, a phrase to look up in the open pages, or None to finish."""
    toolbox = inquiry.toolbox
    lines = [f"Request: {inquiry.question}"]
    lines += [
        f"Seen: {passage.text}" for passage in (reading.shown[:1] if reading and not reading.is_sure else ())
    ]
    lines += [
        f"Failed: {seen.call.tool.name}" for seen in toolbox.observations.values() if seen.outcome != "ok"
    ][-2:]
    found = [
        reading.value if reading and reading.is_sure else None,
        *(done.value or done.report for done in inquiry.computed),
    ]
    lines += [f"Found: {text[:200]}" for text in found if text]
    actions = [literal(tool.name) for tool in further_tools(inquiry, "\n".join(lines))] + [LOOKUP]
    shape = Lines(
        (r"Thought: [^\n]{1,120}", rf"Action: ({FINISH}|({'|'.join(actions)})\[[^\n\]]{{0,160}}\])"), 2
    )
    role = decider_for(inquiry)
    thought, action = inquiry.model.ask(role, "\n".join(lines), shape, max_tokens=320).text.split("\n")
    inquiry.run.emit(Thought(thought.removeprefix("Thought: ")))
    name, _, text = action.removeprefix("Action: ").removesuffix("]").partition("[")
    if not text.strip() or any(f"[{text}]" in reply for _, reply in role.examples):
        text = inquiry.question
    if name == LOOKUP:
        return (
            None if any((step["tool"], step["input"]) == (LOOKUP, text) for step in toolbox.steps) else text
        )
    # The toolbox does not run a call twice; a repeat only has more of its results read.
    return call_for(inquiry, toolbox.tools[name], text) if name != FINISH else None


def _look_inside(inquiry: Inquiry, phrase: str, before: Reading | None) -> Reading | None:
    shown = before.shown if before else ()
    ranked = [
        entry
        for entry in inquiry.rank(phrase)
        if entry.passage not in shown and entry.passage.terms.intersection(terms(phrase))
    ]
    ranked.sort(key=lambda entry: not mentions(entry.passage.text, phrase))
    passages = choose(ranked, inquiry.budget // 2)
    step = inquiry.toolbox.start(LOOKUP, phrase)
    inquiry.toolbox.finish(
        step, " ".join(p.text for p in passages) or "Nothing found.", "ok" if passages else "empty"
    )
    return read(inquiry, inquiry.question, passages, before) if passages else before
