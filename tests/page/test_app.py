"""The page without a browser."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing

import lxml.html
import pytest
import sqlalchemy as sa
import streamlit as st
from streamlit.testing.v1 import AppTest

from question_answering import agent, contact
from question_answering.choices import Choices, checked
from question_answering.events import AnswerText, StepStarted
from question_answering.files.index import Index
from question_answering.history import schema
from question_answering.history.keys import issue_ticket, page_key
from question_answering.history.library import Library
from question_answering.history.records import LOCAL_OWNER
from question_answering.history.store import Store
from question_answering.launch import APP
from question_answering.llm import loading
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.ui import composer, conversation
from tests.page.script import BUILDER, ECHO, ENDLESS, scripted_model
from tests.service.helpers import STEPS, citation, result, say, traces, until
from tests.services import ERROR_PAGE


class Page:
    def __init__(self, conversation_id=None, key=None, **secrets):
        self.app = AppTest.from_file(str(APP), default_timeout=60)
        self.app.secrets.update(secrets)
        if os.environ.get("QA_PERSONAL") == "1":
            self.app.query_params["key"] = page_key(Settings()) if key is None else key
        if conversation_id:
            self.app.query_params["chat"] = conversation_id
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception
        return self

    def find(self, kind):
        html = "".join(element.proto.body for element in self.app.get("html"))
        return [
            node.text_content()
            for node in lxml.html.fromstring(f"<div>{html}</div>").find_class(f"qa-{kind}")
        ]

    def labelled(self, kind, label):
        return [widget for widget in self.app.get(kind) if label in widget.label]

    def click(self, label):
        self.labelled("button", label)[-1].click()
        return self.run()

    def open(self, section):
        self.app.session_state[f"section-{section}"] = True
        return self.run()

    def send(self, question):
        self.app.chat_input[0].set_value(question)
        return self.run()

    def settle(self):
        until(lambda: not (self.run().labelled("button", "Stop") or self.find("loading")), 60)
        return self

    def ask(self, question):
        return self.send(question).settle()


@pytest.fixture
def personal(monkeypatch):
    monkeypatch.setenv("QA_PERSONAL", "1")


@pytest.fixture
def store():
    with closing(Store(Settings())) as store:
        yield store


def test_the_page_is_drawn_without_importing_langchain_or_the_engine():
    code = "import sys, question_answering.ui.page; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=APP.parents[1], text=True).split()
    assert "streamlit" in loaded
    assert not {"langchain_core", "llama_cpp", "pandas", "huggingface_hub"} & set(loaded)


def test_examples_follow_the_tools_and_ask_when_clicked(scripted, services):
    page = Page()
    page.labelled("toggle", "Calculator")[0].set_value(False)
    assert not page.run().labelled("button", "17.5%")

    page.click("Sydney Opera House").settle()
    assert page.find("question") == ["Who designed the Sydney Opera House?"]


def test_the_privacy_line_follows_the_tools_and_the_settings(scripted, personal, monkeypatch):
    page = Page()
    assert "Wikipedia, web search engines" in page.find("privacy")[0]
    for tool in ("Wikipedia", "Web search"):
        page.labelled("toggle", tool)[0].set_value(False).run()
    assert page.find("privacy") == ["Nothing leaves this computer."]
    monkeypatch.setenv("QA_ROLE_MODELS", '{"planner": "http://127.0.0.1:9/v1#large"}')
    assert "model server" in page.run().find("privacy")[0]
    monkeypatch.setattr(composer, "_TRACING", ["TRACED"])  # the real variable would start LangSmith
    monkeypatch.setenv("TRACED", "true")
    assert "LangSmith" in page.run().find("privacy")[0]


def test_nothing_spins_after_an_answer_a_tool_error_or_the_step_limit(scripted, services):
    page = Page().ask(BUILDER)
    assert "Maren Voss" in page.find("answer")[0]

    services.replies |= {"/wikipedia": ERROR_PAGE, "/ddg": ERROR_PAGE}
    page.ask("Who built the Birch lighthouse?")
    assert page.find("failed")

    services.replies = {}
    page.app.session_state.max_steps = 1
    page.app.radio("strategy").set_value("plan-and-solve")
    page.ask("Who built the Cedar lighthouse?")
    assert "Cut short" in page.find("warning")[-1]
    assert (len(page.find("turn")), page.find("spinner")) == (3, [])


def test_a_code_word_stays_with_the_visitor_who_told_it(scripted):
    ada, bo = Page().ask("Remember the code word: walrus"), Page()

    assert "walrus" not in bo.ask("What is my code word?").find("answer")[0]
    bo.click("Clear message history").click("Delete all conversations")
    assert bo.find("turn") == []
    assert "walrus" in ada.ask("What is my code word?").find("answer")[-1]


@pytest.mark.parametrize(
    ("setting", "value", "remedy"),
    [
        ("QA_MODEL", "missing.gguf", "Give the path of a .gguf file"),
        ("QA_MODEL", __file__, "GGUF"),
        ("QA_TOOLS", "wikipedia,nope", "Choose from: wikipedia"),
        ("QA_STRATEGY", "nope", "Choose from: zero-shot-react"),
        ("QA_MAX_STEPS", "many", "QA_MAX_STEPS"),
    ],
)
def test_a_bad_setting_gets_one_clear_message(monkeypatch, setting, value, remedy):
    monkeypatch.setenv(setting, value)
    [message] = Page().settle().find("error")
    assert remedy in message


def test_a_refused_question_is_explained_and_goes_back_into_the_box(scripted, monkeypatch):
    monkeypatch.setenv("QA_MAX_QUESTION_CHARS", "40")
    monkeypatch.setenv("QA_QUESTIONS_PER_MINUTE", "1")
    page = Page()
    assert "The question is empty" in page.send("  ").find("error")[0]
    assert "longer than 40 characters" in page.send("why " * 20).find("error")[0]
    assert page.app.chat_input[0].proto.value == "why " * 20

    assert page.ask(ECHO + "one").find("error") == []
    assert "a minute here. Try again in" in page.send(ECHO + "two").find("error")[0]


@pytest.mark.parametrize(("languages", "warned"), [(("en",), True), (None, False)])
def test_a_korean_writer_is_told_if_the_model_cannot_write_korean(scripted, languages, warned):
    scripted.languages = languages
    page = Page().ask("Hello")
    assert page.find("warning") == []
    assert any("cannot write Korean" in text for text in page.ask("안녕").find("warning")) == warned


def test_a_question_interrupts_the_warm_up_which_is_taken_up_again(scripted, monkeypatch):
    began, interrupted = threading.Semaphore(0), []

    def warm_up(*args, stop):
        began.release()
        interrupted.append(stop.wait(20))

    monkeypatch.setattr(agent, "warm_up", warm_up)
    page = Page()
    assert began.acquire(timeout=20)
    page.ask("Hello")
    assert interrupted == [True]
    assert began.acquire(timeout=20)


def test_a_full_queue_says_so(scripted, monkeypatch):
    monkeypatch.setenv("QA_MAX_QUEUE", "1")
    first = Page().settle().send(ENDLESS)
    until(lambda: first.run().find("answer"))

    assert "Number 1 in the queue" in Page().send("Hello").find("now")[0]
    assert "The queue is full" in Page().send("Hello").find("error")[0]


def test_the_passcode_comes_before_everything(scripted, monkeypatch):
    monkeypatch.setenv("QA_PASSCODE", "열려라 참깨")
    page = Page()
    assert not page.app.text_input  # the browser may yet turn out to have given it
    page.app.session_state.key_settled = True
    page.run().app.text_input[0].set_value("guess")
    assert "not the passcode" in page.click("Continue").find("error")[0]
    assert not page.app.chat_input and not page.app.sidebar.button

    page.app.text_input[0].set_value("열려라 참깨")
    assert page.click("Continue").app.chat_input
    assert not Page().app.chat_input
    monkeypatch.setenv("QA_PASSCODE", "changed")
    assert not page.run().app.chat_input


def test_the_link_given_to_the_browser_works_once_and_the_printed_one_again(scripted, personal):
    opened, printed = issue_ticket(once=True), issue_ticket(once=False)
    keys = (opened, opened, printed, printed, "guess", "")
    assert [bool(Page(key=key).app.chat_input) for key in keys] == [True, False, True, True, False, False]


def test_other_accounts_can_read_nothing_in_a_data_folder_that_is_open_to_them(scripted, personal):
    folder = Settings().data_dir
    folder.mkdir(0o755)
    page = Page().ask("Hello")
    page.app.radio("strategy").set_value("self-ask").run()
    held = [path for path in folder.iterdir() if path.suffix != ".lock" and path.name != "processes"]
    assert {"page.key", "preferences.json", "history.sqlite3-wal", "owners"} <= {path.name for path in held}
    assert [path.name for path in held if path.stat().st_mode & 0o077] == []


def test_with_login_configured_history_follows_the_account(scripted, monkeypatch):
    auth = {"google": {"client_id": "id"}}
    page = Page(auth=auth)
    assert page.labelled("button", "Sign in with google") and not page.app.chat_input

    monkeypatch.setattr(st, "user", {"is_logged_in": True, "iss": "issuer", "sub": "ada"})
    Page(auth=auth).ask(ECHO + "walrus")
    assert Page(auth=auth).labelled("button", "walrus")
    monkeypatch.setattr(st, "user", {"is_logged_in": True, "iss": "issuer", "sub": "bo"})
    assert not Page(auth=auth).labelled("button", "walrus")


@pytest.mark.parametrize("own", [True, False])
def test_only_the_owner_names_a_folder_picks_a_model_or_gets_the_workspace(scripted, monkeypatch, own):
    monkeypatch.setenv("QA_PERSONAL", str(int(own)))
    page = Page().settle()
    offered = [
        page.open("files").labelled("text_input", "folder"),
        page.open("model").labelled("selectbox", "Model"),
        page.open("tools").labelled("toggle", "Workspace"),
        not page.open("advanced").labelled("selectbox", "Context size")[0].disabled,
        not page.labelled("button", "Forget me"),
        not any("temporary" in caption.value for caption in page.app.caption),
    ]
    assert [bool(found) for found in offered] == [own] * 6


def test_a_tool_without_its_key_is_off_and_says_how_to_get_one(scripted):
    page = Page().open("tools")
    assert page.labelled("toggle", "Wolfram")[0].disabled
    assert any("wolframalpha" in caption.value for caption in page.app.caption)


def test_a_named_folder_is_searched(scripted, personal, services, tmp_path):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "orchard.md").write_text("The orchard was planted by Tilda Brandt in 1902.")
    page = Page().open("files")
    page.app.text_input("folder").set_value(str(tmp_path / "nowhere"))
    assert page.open("files").find("error") == ["There is no such folder."]

    page.app.text_input("folder").set_value(f'"{tmp_path / "papers"}"')
    assert "Tilda Brandt" in page.open("files").ask("Who planted the orchard in my notes?").find("answer")[0]


def test_documents_in_the_settings_are_searched_by_default_in_every_interface(
    scripted, monkeypatch, tmp_path
):
    monkeypatch.setenv("QA_DOCUMENTS", str(tmp_path))
    assert Page().labelled("toggle", "My files")[0].value
    assert "documents" in checked(Choices(), Settings()).tools


def test_advanced_choices_reach_the_model_and_last_until_their_setting_changes(
    scripted, personal, monkeypatch
):
    page = Page().open("advanced")
    page.app.slider("temperature").set_value(0.7)
    page.app.text_area("instructions").set_value("Be playful.")
    page.app.radio("strategy").set_value("self-ask")
    page.open("advanced").ask("Hello")
    [request] = [request for request in scripted.requests if request.role.name == "chat"]
    assert request.temperature == 0.7 and "Be playful." in request.turns[-1]

    assert Page().app.radio("strategy").value == "self-ask"
    monkeypatch.setenv("QA_STRATEGY", "report")
    assert Page().app.radio("strategy").value == "report"


def test_a_thorough_report_is_offered_with_its_strategy_and_outlasts_a_reload(monkeypatch):
    monkeypatch.setenv("QA_PERSONAL", "1")
    page = Page()
    assert "thorough" not in [box.key for box in page.app.checkbox]
    page.app.radio("strategy").set_value("report")
    page.run().app.checkbox("thorough").check()
    page.run()
    assert Page().app.checkbox("thorough").value


def test_a_model_is_picked_from_the_folder_and_survives_a_failed_download(
    monkeypatch, personal, services, tmp_path
):
    for name in ("first", "second"):
        (tmp_path / f"{name}.gguf").write_bytes(b"GGUF")
    loaded = []
    monkeypatch.setattr(loading, "load_llm", lambda name, **kwargs: loaded.append(name) or scripted_model())
    for name, value in {
        "MODELS_DIR": tmp_path,
        "MODEL": tmp_path / "first.gguf",
        "HUB_URL": services.url,
    }.items():
        monkeypatch.setenv(f"QA_{name}", str(value))

    def pick(label, button):
        page.open("model").labelled("selectbox", "Model")[0].set_value(label)
        page.open("model").labelled("button", button)[0].click()
        return page.open("model").settle()

    page = Page().settle()
    pick("second", "Use this model")
    [failure] = pick("qwen3.5-0.8b", "Download (533 MB)").find("error")
    assert "qwen3.5-0.8b" in failure and failure.endswith("second answers instead.")
    assert page.click("Close").find("error") == []
    assert "Hello" in page.ask("Hello").find("answer")[0]

    st.cache_resource.clear()
    Page().settle()
    assert loaded == [str(tmp_path / f"{name}.gguf") for name in ("first", "second", "second")]


def test_the_first_download_can_be_cancelled_on_the_page(monkeypatch, personal):
    def download(name, *, on_progress, **options):
        until(lambda: on_progress("Downloading it", 0.5))

    monkeypatch.setattr(loading, "load_llm", download)
    monkeypatch.setenv("QA_MODEL", "smollm2-1.7b")
    page = Page()
    until(lambda: page.run().labelled("button", "Cancel"))
    assert page.click("Cancel").settle().find("error") == ["The download was cancelled."]
    assert page.labelled("button", "Try loading the model again")


def test_conversations_are_searched_reopened_renamed_and_deleted(scripted, personal, store):
    for question in ("About herons", "About otters"):
        say(store, LOCAL_OWNER, question)
    page = Page()
    page.app.text_input("search").set_value("heron")
    assert not page.run().labelled("button", "otters")
    assert page.click("herons").find("question") == ["About herons"]

    page.app.session_state.menu = True
    page.run().click("Rename")
    page.labelled("text_input", "Title")[0].set_value(" ")
    assert "title is empty" in page.click("Save").find("error")[0]
    page.labelled("text_input", "Title")[0].set_value("Wading birds")
    assert page.click("Save").labelled("button", "Wading birds") and page.find("error") == []
    page.click("Clear message history").click("Delete this conversation")
    assert [saved.title for saved in store.conversations(LOCAL_OWNER)] == ["About otters"]


def test_a_turn_cut_off_by_a_crash_says_so(scripted, personal, store):
    crashed = Store(Settings())
    conversation_id, turn_id = crashed.start_turn(LOCAL_OWNER, None, "Where does the Danube end?")
    crashed.add_event(turn_id, STEPS[0])
    crashed.add_event(turn_id, AnswerText("In the Black Sea [1].", (citation(),)))
    crashed.close()

    page = Page(conversation_id).settle()
    assert "Unfinished" in page.find("error")[0]
    assert page.find("stopped") and not page.find("spinner")
    assert page.find("answer") == ["In the Black Sea 1.\n"] and page.find("quote") == ["It ends."]


def test_damage_is_named_and_the_rest_of_the_history_is_still_in_reach(scripted, personal, store):
    chat = say(store, LOCAL_OWNER, "About herons")
    store.database.change(schema.turns.update().values(result={"outpvt": ""}))
    say(store, LOCAL_OWNER, "And storks?", chat)
    page = Page(chat)
    assert "damaged" in page.find("error")[0] and "Black Sea" in page.find("answer")[0]

    store.database.change(sa.text("UPDATE turns SET asked = 'never'"))
    say(store, LOCAL_OWNER, "About otters")
    assert "damaged" in page.run().find("error")[0]
    assert page.click("otters").find("question") == ["About otters"]


def test_only_the_end_of_a_conversation_is_drawn_again(scripted, personal, store, monkeypatch):
    conversation_id = None
    for number in range(15):
        conversation_id = say(store, LOCAL_OWNER, f"Question {number}", conversation_id)
    page = Page(conversation_id)
    redone, draw = set(), conversation._turn_html
    monkeypatch.setattr(conversation, "_turn_html", lambda turn: redone.add(turn.id) or draw(turn))

    assert page.ask("Hello").find("question") == [*(f"Question {number}" for number in range(15)), "Hello"]
    assert 0 < len(redone) <= conversation.REREAD + 1


def test_each_tab_saves_only_what_it_changed(scripted, personal):
    first, second = Page(), Page()
    first.labelled("toggle", "Web search")[0].set_value(False)
    first.open("advanced").app.text_area("instructions").set_value("Be brief.")
    first.open("advanced")
    second.labelled("toggle", "Calculator")[0].set_value(False).run()
    second.app.radio("strategy").set_value("self-ask").run()

    state = Page().app.session_state
    assert (state.tools, state.instructions, state.strategy) == (["wikipedia"], "Be brief.", "self-ask")


def test_the_first_release_s_saved_tools_are_kept_and_can_be_changed(scripted, personal, store):
    saved = {"tools": [list(Settings().tools), ["llm-math", "today"]]}
    (Settings().data_dir / "preferences.json").write_text(json.dumps(saved))
    Page().labelled("toggle", "Wikipedia")[0].set_value(True).run()
    assert Page().app.session_state.tools == ["wikipedia", "llm-math", "today"]


def test_a_word_left_in_search_does_not_hide_a_new_conversation(scripted, personal, store):
    say(store, LOCAL_OWNER, "About herons")
    page = Page()
    page.app.text_input("search").set_value("heron").run()
    assert page.ask(ECHO + "otters").labelled("button", "otters")
    assert page.app.text_input("search").value == ""


@pytest.mark.parametrize("sources", [[], [citation()]])
def test_bibtex_is_offered_only_for_a_conversation_with_sources(scripted, personal, store, sources):
    page = Page(say(store, LOCAL_OWNER, "About herons", answer=result(sources=sources)))
    page.app.session_state.menu = True
    assert page.run().labelled("download_button", "JSON")
    assert len(page.labelled("download_button", "BibTeX")) == len(sources)


def test_an_upload_is_deleted_only_after_asking(scripted, personal, store):
    library = Library(Settings(), store.database)
    library.add(LOCAL_OWNER, "notes.txt", b"Herons wade.")
    page = Page().open("files")
    page.labelled("button", "Delete notes")[0].click()
    page.open("files")
    assert library.files(LOCAL_OWNER)
    page.click("Delete this file")
    assert library.files(LOCAL_OWNER) == []


def test_an_offer_to_search_is_a_button_and_not_a_step(scripted, personal, store):
    chat, turn_id = store.start_turn(LOCAL_OWNER, None, "My essay")
    store.add_event(turn_id, StepStarted(1, "offer", "<b>herons</b>"))
    step = {"tool": "offer", "input": "<b>herons</b>", "output": "", "outcome": "ok", "seconds": 0}
    store.end_turn(turn_id, "My essay", result(steps=[step]))
    page = Page(chat)
    assert (page.find("offer"), page.find("step")) == (["Search for “<b>herons</b>”"], [])


def test_boolean_list_and_table_secrets_take_effect_until_they_are_deleted(scripted, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    servers = {"maps": {"command": "maps", "args": ["--fast"], "env": {"UNITS": "km"}}}
    page = Page(QA_RANKER=True, QA_TOOLS=["today", "llm-math"], QA_MCP_SERVERS=servers)
    assert page.app.session_state.tools == ["today", "llm-math"]
    assert (Settings().ranker, Settings().mcp_servers) == (True, servers)
    Page(QA_RANKER=False)
    assert (Settings().ranker, Settings().mcp_servers) == (False, {})


def test_the_first_screen_names_a_service_that_is_down(scripted, personal, services, service_check):
    service_check()
    services.replies["/wikipedia"] = ERROR_PAGE
    page = Page()
    [warning] = until(lambda: page.run().find("warning"))
    assert "Wikipedia" in warning and "switch it off" in warning
    assert page.labelled("toggle", "Wikipedia")[0].set_value(False).run() and page.find("warning") == []


@pytest.mark.parametrize("given", ["ada@example.org", None])
def test_the_first_screen_asks_once_for_a_contact(scripted, personal, monkeypatch, given):
    monkeypatch.setattr(contact, "WIKIMEDIA", ("127.0.0.1",))
    monkeypatch.setattr(contact, "_public_address", lambda folder: None)
    page = Page()
    until(lambda: page.run().labelled("text_input", "e-mail"))[0].set_value("ada")
    assert "not a contact" in page.click("Save").find("error")[0]
    page.labelled("text_input", "e-mail")[0].set_value(given or "")
    page.click("Save" if given else "No, thanks")
    assert contact.known_contact(Settings()) == given

    until(lambda: "check" not in {thread.name for thread in threading.enumerate()})
    assert not Page().labelled("text_input", "e-mail")
    if not given:
        until(lambda: page.run().labelled("button", "Give Wikipedia a contact"))
        page.click("Give Wikipedia a contact")
        assert until(lambda: page.run().labelled("text_input", "e-mail"))


def test_a_folder_that_is_cleared_leaves_the_index(scripted, personal, tmp_path):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "birds.md").write_text("The zorblax bird nests in Porto.")
    index, page = Settings().data_dir / "index", Page().open("files")
    page.app.text_input("folder").set_value(str(tmp_path / "papers"))
    Index(index).update([tmp_path / "papers"])
    assert page.open("files") and traces(index, "zorblax")
    page.app.text_input("folder").set_value("")
    assert page.open("files") and traces(index, "zorblax") == []


def test_only_the_files_sent_with_a_message_are_its_attachments(scripted, personal, monkeypatch):
    monkeypatch.setenv("QA_MAX_QUESTION_CHARS", "40")
    seen = []
    scripted.script["chat"] = lambda request: str(seen.append(current_run().options.attached))
    page = Page()
    page.app.chat_input[0].set_value("long " * 20).upload("notes.txt", b"Herons wade.")
    assert "longer than" in page.run().find("error")[0]
    page.ask("Hello").ask("Thanks!")
    assert [[path.name for path in attached] for attached in seen] == [["notes.txt"], []]
