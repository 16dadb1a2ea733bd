"""The sidebar. A closed section is not drawn, which keeps every redraw light."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from question_answering.history.memory import KINDS
from question_answering.history.records import Conversation
from question_answering.runner import offered_tools
from question_answering.strategies.registry import STRATEGIES
from question_answering.tools.registry import Entry
from question_answering.ui import dialogs, identity, preferences
from question_answering.ui.conversation_list import draw_conversations
from question_answering.ui.files import draw_files
from question_answering.ui.model_picker import draw_context_size, draw_model_picker
from question_answering.ui.preferences import widget
from question_answering.ui.tool_names import describe
from question_answering.ui.visit import Visit
from question_answering.ui.words import plain, relay, say

MEMORIES = {
    "summary-and-recent": "A summary and the recent turns",
    "recent": "The recent turns",
    "summary": "A summary",
    "all": "Everything that fits",
}


def draw_sidebar(visit: Visit, opened: Conversation | None) -> None:
    settings = visit.settings
    tools = offered_tools(settings)
    usual = [entry for entry in tools if entry.name in (*settings.tools, "documents")]
    others = [entry for entry in tools if entry not in usual]
    with st.sidebar:
        with st.container(gap="xsmall"):
            draw_conversations(visit, opened)
        with st.container(gap="xxsmall"):
            strategy = st.radio(say("Strategy"), STRATEGIES, key="strategy")
            st.caption(relay(STRATEGIES[strategy].help))
            if strategy == "report":
                about = say("More sections, each searched again. Takes about three times as long.")
                st.checkbox(say("Thorough report"), help=about, **widget("thorough"))
        with st.container(gap="xxsmall", key="toggles"):
            st.markdown(say("Tools"))
            _draw_toggles(visit, usual)
        with st.container(gap=None, key="sections"):
            opened_tools = _section("tools", say("More tools"), "apps", partial(_draw_toggles, visit, others))
            on = [describe(entry.name).label for entry in others if entry.name in st.session_state.tools]
            if on and not opened_tools:
                st.caption(say("On: {names}", names=plain(", ".join(on))))
            _section("files", say("My files"), "folder_open", partial(draw_files, visit))
            _section("model", say("Model"), "memory", partial(draw_model_picker, visit))
            _section("advanced", say("Advanced"), "tune", partial(_draw_advanced, visit))
        with st.container(gap=None, key="leaving"):
            _dialog_button(say("Clear message history"), "delete_sweep", dialogs.clear)
            if not settings.personal:
                _draw_visitor_controls(visit)


def _section(name: str, title: str, symbol: str, draw: Callable[[], None]) -> bool:
    """Whether it is open. The title must never change: Streamlit would take it for a new, closed section."""
    section = st.expander(title, key=f"section-{name}", icon=f":material/{symbol}:", on_change="rerun")
    if section.open:
        with section, st.container(gap="xxsmall" if name == "tools" else "small"):
            draw()
    return bool(section.open)


def _draw_toggles(visit: Visit, tools: list[Entry]) -> None:
    for entry in tools:
        key, missing = preferences.toggle_key(entry.name), entry.missing(visit.settings)
        st.toggle(
            plain(describe(entry.name).label),
            entry.name in st.session_state.tools,
            key=key,
            help=f"`{entry.name}` {plain(relay(entry.help))}",
            disabled=bool(missing),
            on_change=_toggled,
            args=(entry.name, key),
        )
        if missing:
            st.caption(plain(relay(missing)))
        elif entry.name == "workspace" and st.session_state[key] and (problem := _no_terminal()):
            st.caption(plain(problem))


@st.cache_resource(show_spinner=False)
def _no_terminal() -> str | None:
    from question_answering.tools.sandbox import probe

    return probe()


def _toggled(name: str, key: str) -> None:
    preferences.switch_tool(name, st.session_state[key])


def _draw_advanced(visit: Visit) -> None:
    settings = visit.settings
    memories = {kind: say(MEMORIES[kind]) for kind in KINDS}
    kind = st.selectbox(
        say("What the model remembers"), KINDS, format_func=memories.__getitem__, **widget("memory")
    )
    if "recent" in kind:
        st.number_input(say("Recent turns"), 1, 50, **widget("recent_turns"))
    st.slider(
        say("Temperature"),
        0.0,
        1.5,
        step=0.05,
        help=say("For prose. Decisions always take the likeliest option."),
        **widget("temperature"),
    )
    st.slider("Top-p", 0.05, 1.0, step=0.05, **widget("top_p"))
    draw_context_size(visit)
    most = None if settings.personal else preferences.defaults(settings)
    st.number_input(say("Steps allowed"), 1, most.max_steps if most else None, **widget("max_steps"))
    st.number_input(
        say("Seconds allowed"), 1, most.max_seconds if most else None, step=10, **widget("max_seconds")
    )
    st.text_area(
        say("Custom instructions"),
        placeholder=say("Write for a high-school student."),
        **widget("instructions"),
    )
    _dialog_button(say("See the exact prompts"), "data_object", dialogs.prompts, wide=True)


def _draw_visitor_controls(visit: Visit) -> None:
    if identity.signed_in():
        st.button(say("Sign out"), type="tertiary", icon=":material/logout:", on_click=st.logout)
    else:
        _dialog_button(say("Forget me on this computer"), "person_off", dialogs.forget)
    if not visit.settings.database_url:
        st.caption(say("History here is temporary. Export what you want to keep."))


def _dialog_button(title: str, symbol: str, body: dialogs.Body, wide: bool = False) -> None:
    opening = partial(dialogs.show, title, body, wide=wide)
    st.button(title, type="tertiary", icon=f":material/{symbol}:", on_click=opening)
