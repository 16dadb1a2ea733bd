from streamlit.testing.v1 import AppTest


def a_plan_on_a_worker_thread():
    from concurrent.futures import ThreadPoolExecutor

    import streamlit as st

    from question_answering import load_agent
    from question_answering.ui import StreamlitCallbackHandler
    from tests.scripted import ScriptedModel
    from tests.strategies.library import Library

    plan = "#E1 = search[Iron Gate]\n#E2 = search[Paul Enders]"
    model = ScriptedModel(
        script={"understander": "explain", "planner": plan, "writer": "Paul Enders was an architect."}
    )
    agent = load_agent(model, [], "plan-and-solve", extra_tools=[Library()])
    config = {"callbacks": [StreamlitCallbackHandler(st.container(), show_answer=False)]}
    with ThreadPoolExecutor(1) as pool:
        pool.submit(agent.invoke, {"input": "Who designed the viaduct? And who was he?"}, config).result()


def test_steps_are_drawn_though_no_event_comes_from_the_pages_own_thread():
    app = AppTest.from_function(a_plan_on_a_worker_thread, default_timeout=60).run()
    html = "".join(element.proto.body for element in app.main.get("html"))
    assert not app.exception
    assert "Iron Gate" in html and "Paul Enders" in html
