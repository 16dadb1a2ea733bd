"""The open conversation. Finished turns are plain HTML, drawn once; only a running turn is redrawn."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import streamlit as st

from question_answering.history.database import NotFound
from question_answering.history.records import Turn
from question_answering.reporting import cited_markdown
from question_answering.runner import LiveRun
from question_answering.ui.answer import reply_html
from question_answering.ui.elements import action, note, text
from question_answering.ui.steps import steps_html
from question_answering.ui.trail import Trail
from question_answering.ui.visit import Visit
from question_answering.ui.words import asset, duration, relay, say

TURNS_A_BLOCK = 25  # a new turn makes the browser parse only its own block
REREAD = 3  # the last few turns, which a run or a retry may have changed
FASTEST_REDRAW, SLOWEST_REDRAW = 0.25, 1.0  # seconds


@dataclass(slots=True)
class Transcript:
    conversation_id: str
    settled: dict[int, str] = field(default_factory=dict)  # HTML by turn
    running: list[Turn] = field(default_factory=list)  # the first unfinished turn, and all after it
    last: Turn | None = None


def read_transcript(visit: Visit, conversation_id: str) -> Transcript:
    store, known = visit.service.store, st.session_state.get("transcript")
    before = known.settled if known and known.conversation_id == conversation_id else {}
    turns = store.turns(visit.owner, conversation_id, last=REREAD) if before else []
    if not (turns and turns[0].id in before):
        before, turns = {}, store.turns(visit.owner, conversation_id)
    settled = {turn_id: html for turn_id, html in before.items() if turn_id < turns[0].id}
    transcript = Transcript(conversation_id, settled, last=turns[-1] if turns else None)
    for turn in turns:
        if turn.result is None and (run := visit.service.live(visit.owner, turn.id)) and run.done:
            turn = replace(  # it ended just now, or could not be saved
                turn,
                state="finished",
                events=tuple(run.events),
                result=run.result,
                error=str(run.error or ""),
            )
        if turn.state == "running" or transcript.running:
            transcript.running.append(turn)
        else:
            settled[turn.id] = _turn_html(turn)
    return transcript


def draw_transcript(visit: Visit, transcript: Transcript) -> None:
    turns = list(transcript.settled.values())
    blocks = ["".join(turns[start : start + TURNS_A_BLOCK]) for start in range(0, len(turns), TURNS_A_BLOCK)]
    with st.container(gap=None):
        if len(blocks) > 1:
            draw_block = st.components.v2.component(
                "question_answering_block",
                html='<div class="qa-block"></div>',
                js=asset("block.js"),
                isolate_styles=False,
            )
            for number, block in enumerate(blocks[:-1]):
                draw_block(key=f"block-{number}", data={"html": block})
        if blocks:
            st.html(blocks[-1])
        if transcript.running:
            st.session_state.events_drawn = None
            _follow(visit, transcript)
        elif transcript.last and (run := visit.service.live(visit.owner, transcript.last.id)) and run.unsaved:
            st.html(note("warning", relay(run.unsaved)))


def _turn_html(turn: Turn) -> str:
    trail = _saved_trail(turn)
    actions = action("retry", str(turn.id), "refresh", say("Ask again"))
    if trail.text:
        copied = cited_markdown(turn.output, turn.sources)
        actions = action("copy", copied, "content_copy", say("Copy")) + actions
    body = _question_html(turn) + steps_html(trail) + reply_html(trail, actions)
    return f'<article class="qa-turn">{body}</article>'


def _question_html(turn: Turn) -> str:
    return f'<div class="qa qa-asked">{text("question", turn.question)}</div>'


def _saved_trail(turn: Turn) -> Trail:
    trail = Trail(str(turn.id), result=turn.result, problem=turn.error).add(turn.events)
    trail.text = turn.output
    if turn.state == "interrupted":
        trail.problem = say("Unfinished: the app was closed while it worked on this.")
    return trail


@st.fragment(run_every=FASTEST_REDRAW)
def _follow(visit: Visit, transcript: Transcript) -> None:
    """Sleeps until there is news, so a model that is reading has the cores to itself."""
    runs = [visit.service.live(visit.owner, turn.id) for turn in transcript.running]
    seen = st.session_state.events_drawn
    if runs[0] and seen is not None and not runs[0].command:
        runs[0].wait(SLOWEST_REDRAW, seen=seen)
    st.session_state.events_drawn = len(runs[0].events) if runs[0] else 0
    for turn, run in zip(transcript.running, runs, strict=True):
        trail = _live_trail(visit, transcript.conversation_id, turn, run)
        if trail is None or not trail.live:
            if turn is transcript.running[0]:
                st.rerun()
            trail = trail or _saved_trail(turn)
        with st.container(gap=None, key=f"live-{turn.id}"):
            st.html(_question_html(turn))
            st.html(steps_html(trail, _waiting(visit, run)))
            st.html(reply_html(trail))
            if run and (command := run.command):
                _ask_approval(run, command)
            elif trail.live:
                seconds = max(0, int((datetime.now(UTC) - turn.asked).total_seconds()))
                st.html(f'<div class="qa qa-elapsed">{seconds // 60}:{seconds % 60:02}</div>')


def _live_trail(visit: Visit, conversation_id: str, turn: Turn, run: LiveRun | None) -> Trail | None:
    """None if it was deleted."""
    if run:
        problem = str(run.error) if run.done and run.error else ""
        return Trail(str(turn.id), problem=problem).add(run.events[:])
    try:  # another copy of the app is running it
        return _saved_trail(visit.service.store.turn(visit.owner, conversation_id, turn.id))
    except NotFound:
        return None


def _waiting(visit: Visit, run: LiveRun | None) -> str:
    if run is None:
        return ""
    if run.command:
        return say("Waiting for your approval")
    if visit.service.loading and not run.events:
        return say("Waiting for the model to load")
    if place := run.place:
        wait = duration(max(10, round(place.seconds / 5) * 5))
        return say("Number {n} in the queue. Expected wait: about {wait}.", n=place.number, wait=wait)
    return ""


def _ask_approval(run: LiveRun, command: str) -> None:
    # The command is in the keys, so that a late click cannot approve the next one.
    with st.container(border=True, key=f"approval-{run.turn_id}"):
        st.markdown(say("**The assistant asks to run this.**"))
        st.code(command, language="bash", wrap_lines=True)
        with st.container(horizontal=True):
            key = f"{run.turn_id}-{len(run.events)}-{hash(command)}"
            st.button(
                say("Run it"), f"allow-{key}", type="primary", on_click=run.approve, args=(command, True)
            )
            st.button(say("Refuse"), f"refuse-{key}", on_click=run.approve, args=(command, False))
