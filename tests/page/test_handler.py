"""The public callback handler, in somebody else's Streamlit script."""

from streamlit.testing.v1 import AppTest

from question_answering.events import AnswerText, Progress
from question_answering.ui.steps import steps_html
from question_answering.ui.trail import Trail


def own_script():
    import threading

    import streamlit as st
    from langchain_core.callbacks import BaseCallbackHandler

    from question_answering import load_agent
    from question_answering.errors import QAError
    from question_answering.ui import StreamlitCallbackHandler
    from tests.page.script import scripted_model

    threads = st.session_state.threads = set()

    class Threads(BaseCallbackHandler):
        def on_tool_start(self, *args, **kwargs):
            threads.add(threading.get_ident())

    agent = load_agent(scripted_model(), ["wikipedia", "ddg-search"], "plan-and-solve")
    try:
        handler = StreamlitCallbackHandler(st.container())
        agent.invoke({"input": st.session_state.question}, {"callbacks": [handler, Threads()]})
    except QAError:
        st.session_state.raised = True


def drawn(question):
    app = AppTest.from_function(own_script, default_timeout=60)
    app.session_state.question = question
    app.run()
    assert not app.exception
    return app, "".join(
        element.proto.body for element in app.main.get("html") if "<style>" not in element.proto.body
    )


def test_steps_that_run_on_other_threads_are_drawn(services):
    app, html = drawn("Who built the Alder lighthouse?")

    assert len(app.session_state.threads) > 1
    assert html.count("qa-node qa-ok") == 2
    assert "Maren Voss" in html and "qa-card" in html and "qa-spinner" not in html


def test_a_run_that_raises_leaves_its_message_and_no_spinner(services):
    app, html = drawn(" ")

    assert app.session_state.raised
    assert "The question is empty" in html and "qa-spinner" not in html


def test_a_long_job_shows_how_far_it_is_while_it_writes():
    events = [Progress("Reading the question"), AnswerText("One.")]
    assert "Reading" not in steps_html(Trail("a").add(events))
    assert '<progress value="0.500">' in steps_html(Trail("a").add([*events, Progress("Two of four", 0.5)]))
