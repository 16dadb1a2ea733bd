"""The steps of a run as HTML: open while it researches, folded away once it answers."""

from base64 import b64encode
from collections import defaultdict
from html import escape

from question_answering.events import Planned, PlanStep, StepStarted, Thought
from question_answering.ui.elements import icon, shorten, text
from question_answering.ui.tool_names import describe
from question_answering.ui.trail import Trail
from question_answering.ui.words import duration, relay, say

SHOWN_CHARS = 1500
_STATE_ICONS = {"ok": "check", "empty": "search_off", "failed": "error", "stopped": "block"}


def steps_html(trail: Trail, waiting: str = "") -> str:
    """`waiting` says what holds the run up, such as its place in the queue."""
    if trail.live and not trail.text:
        return f'<div class="qa qa-steps">{_timeline(trail)}{_now(trail, waiting)}</div>'
    # A long job writes as it goes, and says how far it has got.
    is_measured = trail.live and trail.progress and trail.progress.fraction is not None
    now = f'<div class="qa qa-steps">{_now(trail, waiting)}</div>' if is_measured else ""
    if not trail.entries:
        return now or '<div class="qa"></div>'
    count = len(trail.steps)
    summary = say("1 step") if count == 1 else say("{n} steps", n=count)
    tools = ", ".join(dict.fromkeys(describe(step.tool).label for step in trail.steps))
    failed = sum(trail.state(step) == "failed" for step in trail.steps)
    parts = [summary, tools, say("{n} failed", n=failed) if failed else ""]
    return (
        f'<details class="qa qa-steps"><summary>{icon("chevron_right")}'
        f"<span>{escape(' · '.join(filter(None, parts)))}</span></summary>{_timeline(trail)}</details>{now}"
    )


def _now(trail: Trail, waiting: str) -> str:
    progress = trail.progress
    if not (waiting or progress) and any(trail.state(step) == "running" for step in trail.steps):
        return ""
    doing = waiting or (relay(progress.text) if progress else "")
    doing = doing or (say("Reading what was found") if trail.ends else say("Getting started"))
    return working_html(doing, progress.fraction if progress else None)


def working_html(doing: str, fraction: float | None) -> str:
    bar = "" if fraction is None else f'<progress value="{fraction:.3f}"></progress>'
    return (
        f'<div class="qa-now" role="status">{_state_marker("running")}<div>{escape(doing)}{bar}</div></div>'
    )


def _timeline(trail: Trail) -> str:
    plans = [entry for entry in trail.entries if isinstance(entry, Planned)]
    rows = []
    for entry in trail.entries:
        if isinstance(entry, StepStarted):
            rows.append(_step(trail, entry))
        elif isinstance(entry, Thought):
            rows.append(_row("thought", icon("lightbulb"), text("found", relay(entry.text))))
        elif entry is plans[-1]:
            title = say("Plan") if len(plans) == 1 else say("New plan")
            rows.append(_row("plan", icon("account_tree"), text("doing", title) + _graph(trail, entry)))
    return f'<ol class="qa-timeline">{"".join(rows)}</ol>' if rows else ""


def _row(kind: str, marker: str, body: str) -> str:
    return f'<li class="qa-row qa-{kind}"><span class="qa-marker">{marker}</span><div>{body}</div></li>'


def _step(trail: Trail, step: StepStarted) -> str:
    tool, state, end = describe(step.tool), trail.state(step), trail.ends.get(step.id)
    head = (
        text("label", step.label, "span")
        + text("doing", tool.label, "span")
        + text("input", shorten(step.input, SHOWN_CHARS), "pre" if "\n" in step.input else "span")
        + text("time", duration(end.seconds) if end else "", "span")
    )
    found = relay(end.output) if end else say("Not finished") if state == "stopped" else ""
    marker = icon(tool.icon) if state == "ok" else _state_marker(state)
    body = f'<div class="qa-head">{head}</div>{text("found", shorten(found, SHOWN_CHARS))}'
    return _row(f"step qa-{state}", marker, body)


def _state_marker(state: str) -> str:
    return (
        '<span class="qa-spinner"></span>'
        if state == "running"
        else icon(_STATE_ICONS.get(state, "schedule"))
    )


def _graph(trail: Trail, plan: Planned) -> str:
    """Steps that can run side by side share a row, and lines lead down to the steps that need them."""
    depths: dict[str, int] = {}
    rows: dict[int, list[PlanStep]] = defaultdict(list)
    for step in plan.steps:
        depths[step.label] = 1 + max((depths[need] for need in step.needs if need in depths), default=-1)
        rows[depths[step.label]].append(step)
    across = {step.label: 100 * (i + 0.5) / len(row) for row in rows.values() for i, step in enumerate(row)}
    states = {step.label: trail.state(step) for step in trail.steps}
    parts = []
    for depth, row in sorted(rows.items()):
        if depth:
            edges = [
                (need, step.label) for step in row for need in step.needs if depths.get(need) == depth - 1
            ]
            parts.append(_edges([(across[start], across[end]) for start, end in edges]))
        nodes = "".join(_node(step, states.get(step.label, "pending")) for step in row)
        parts.append(f'<div class="qa-nodes">{nodes}</div>')
    columns = max(map(len, rows.values()), default=1)
    return f'<div class="qa-graph" style="--columns: {columns}">{"".join(parts)}</div>'


def _node(step: PlanStep, state: str) -> str:
    title = text("label", step.label, "span") + text("doing", describe(step.tool).label, "span")
    return (
        f'<div class="qa-node qa-{state}" title="{escape(step.input)}">'
        f'<div class="qa-head">{title}{_state_marker(state)}</div>{text("found", step.input)}</div>'
    )


def _edges(edges: list[tuple[float, float]]) -> str:
    # `st.html` drops inline SVG but keeps an image made of one.
    path = "".join(f"M{start:.1f} 0C{start:.1f} 7 {end:.1f} 3 {end:.1f} 10" for start, end in edges)
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 10" preserveAspectRatio="none">'
        f'<path d="{path}" fill="none" stroke="#8a9694" vector-effect="non-scaling-stroke"/></svg>'
    )
    return f'<img class="qa-edges" alt="" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
