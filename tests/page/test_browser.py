"""The real app in real Chromium."""

import re
import subprocess
import sys
import tomllib
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from hashlib import sha256

import pytest
from playwright.sync_api import expect

from question_answering.events import AnswerText, Planned, PlanStep, StepFinished, StepStarted, Thought
from question_answering.history import schema
from question_answering.history.export import to_json
from question_answering.history.records import Conversation, Turn
from question_answering.history.store import Store
from question_answering.launch import streamlit_arguments
from question_answering.settings import Settings
from question_answering.tools.sandbox import probe
from tests.page.browser import CHROMIUM, ROOT, SCRIPTED_APP, Tab, chromium, free_port, serving_page
from tests.page.provider import CLIENT, SECRET, providing
from tests.page.script import BUILDER, CURIE, ECHO, ENDLESS, hold, pdf, put_article
from tests.service.helpers import citation, result
from tests.services import FACT, serving

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="install Chromium to test the page in a browser")
NOTES = ("notes.txt", b"The orchard was planted by Tilda Brandt in 1902.")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def shared_services():
    with serving() as services:
        yield services


@pytest.fixture
def services(shared_services):
    shared_services.__init__(shared_services.url)
    return shared_services


def settings(services, folder, **more):
    return (
        services.environment()
        | {"QA_DATA_DIR": str(folder), "QA_HUB_URL": services.url, "QA_MODEL": "x", "QA_ENCODERS": "false"}
        | more
    )


@pytest.fixture(scope="module")
def hosted(shared_services, tmp_path_factory):
    environment = settings(shared_services, tmp_path_factory.mktemp("hosted"), QA_QUESTIONS_PER_MINUTE="60")
    environment["STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL"] = "0"  # in place of two minutes
    with serving_page(environment, SCRIPTED_APP) as app:
        app.folder = environment["QA_DATA_DIR"]
        yield app


@contextmanager
def visitors(browser, url):
    """Opens tabs, each as a new visitor unless it is `beside` another. None may load anything from outside."""
    tabs = []

    def open_tab(beside=None, address=url, **options):
        context = (
            beside.page.context
            if beside
            else browser.new_context(viewport={"width": 1200, "height": 900}, **options)
        )
        tabs.append(Tab(context, address))
        return tabs[-1]

    try:
        yield open_tab
        assert [problem for tab in tabs for problem in tab.outside + tab.errors] == []
    finally:
        for tab in tabs:
            tab.page.context.close()


@pytest.fixture
def visitor(browser, hosted, services):
    with visitors(browser, hosted.url) as open_tab:
        yield open_tab


def expect_off(tab, tool):
    """While saved choices are being restored, the old switch lingers beside the new one."""
    for checked, count in ((False, 1), (True, 0)):
        expect(tab.sidebar.get_by_role("switch", name=tool, exact=True, checked=checked)).to_have_count(count)


def test_a_follow_up_keeps_its_subject_through_a_sidebar_change(visitor, services):
    put_article(services, "Marie Curie", CURIE)
    tab = visitor(permissions=["clipboard-read", "clipboard-write"])
    tab.ask("Who was Marie Curie?")
    tab.choose("Calculator")
    turn = tab.ask("Where was she born?")

    turn.locator("summary").first.click()
    expect(turn.locator(".qa-step .qa-input").first).to_have_text("Where was Marie Curie born?")
    turn.locator(".qa-answer .qa-cite").first.click()
    expect(tab.page.locator(":popover-open blockquote")).to_contain_text("Marie Curie was born in Warsaw.")
    tab.page.keyboard.press("Escape")
    turn.get_by_role("button", name="Copy").click()
    expect(turn.locator("[data-icon=check]")).to_be_visible()
    assert "Warsaw" in tab.page.evaluate("navigator.clipboard.readText()")

    tab.page.reload()
    expect(tab.turns).to_have_count(2)
    expect_off(tab, "Calculator")


def test_more_tools_stays_open_while_its_tools_are_switched_on(visitor):
    tab = visitor()
    tab.choose("More tools")
    tab.choose("Weather")
    expect(tab.button("Lisbon")).to_be_visible()
    tab.choose("Dates")
    tab.choose("More tools")
    expect(tab.sidebar).to_contain_text("On: Weather, Dates")


def test_stop_keeps_what_was_written_and_the_next_question_works(visitor):
    tab = visitor()
    tab.send(ENDLESS)
    expect(tab.live).to_contain_text("And on it goes.")
    tab.button("Stop").click()

    expect(tab.turns).to_contain_text("Cut short")
    expect(tab.turns).to_contain_text("And on it goes.")
    expect(tab.page.locator(".qa-spinner, .st-key-stop")).to_have_count(0)
    expect(tab.ask(BUILDER)).to_contain_text("Maren Voss")


def test_a_plan_carries_on_through_a_reload_and_can_be_asked_again(visitor, services):
    released = hold(services, "ddg")
    tab = visitor()
    tab.choose("plan-and-solve")
    expect(tab.sidebar).to_contain_text("Plans its steps first")
    tab.send("Who built the Alder lighthouse in 1871?")
    expect(tab.live.locator(".qa-step .qa-doing")).to_have_text(["Wikipedia", "Web search"])

    tab.page.reload()
    expect(tab.live.locator(".qa-node")).to_have_count(2)
    released.set()
    expect(tab.turns).to_contain_text("Maren Voss")
    expect(tab.turns.locator(".qa-node.qa-ok")).to_have_count(2)
    expect(tab.page.locator(".qa-spinner")).to_have_count(0)

    put_article(services, "Alder lighthouse", FACT.replace("Voss", "Holt"))
    services.empty = True
    tab.button("Ask again").click()
    expect(tab.turns.last).to_contain_text("Maren Holt")
    expect(tab.turns).to_have_count(1)


def test_two_visitors_at_once_never_see_each_others_chats_or_files(visitor):
    ada, bo = visitor(), visitor()
    ada.attach(NOTES)
    turn = ada.ask("Who planted the orchard, according to my notes?")
    expect(turn.locator(".qa-answer")).to_contain_text("Tilda Brandt")
    expect(turn.locator(".qa-card").first).to_contain_text("notes")
    expect(ada.sidebar.get_by_role("switch", name="My files")).to_be_checked()

    ada.send(ENDLESS)
    expect(ada.live).to_contain_text("And on it goes.")
    bo.sidebar.locator("[class*=st-key-tool-documents] label").first.click()
    bo.send("Who planted the orchard, according to my notes?")
    expect(bo.live).to_contain_text("Number 1 in the queue. Expected wait")
    ada.button("Stop").click()
    expect(bo.turns).to_have_count(1)
    bo.choose("My files")
    expect(bo.sidebar).to_contain_text("Drop PDF")
    for secret in ("Tilda", "notes.txt", "on and on"):
        assert secret not in bo.page.content()

    bo.page.goto(ada.page.url)
    expect(bo.page.get_by_role("heading", name="Ask a research question!")).to_be_visible()
    expect(bo.sidebar).to_contain_text("Who planted")
    assert "Tilda" not in bo.page.content()
    key = ada.page.evaluate("localStorage['question-answering.key']")
    assert key and key not in ada.page.url

    bo.button("Clear message history").click()
    bo.button("Delete all conversations").click()
    expect(bo.sidebar).not_to_contain_text("Who planted")
    ada.page.reload()
    expect(ada.turns).to_have_count(2)

    ada.button("Forget me on this computer").click()
    ada.page.get_by_role("dialog").get_by_role("button", name="Forget me").click()
    ada.page.wait_for_function("old => localStorage['question-answering.key'] !== old", arg=key)
    expect(ada.turns).to_have_count(0)


def test_two_tabs_ask_at_once_and_each_gets_its_own_answer(visitor):
    first = visitor()
    first.box.wait_for()
    second = visitor(beside=first)
    second.box.wait_for()
    first.send(ECHO + "apple " * 100)
    second.send(ECHO + "pear " * 100)

    expect(first.turns.locator(".qa-answer")).to_have_text("apple " * 100)
    expect(second.turns.locator(".qa-answer")).to_have_text("pear " * 100)


def test_an_export_is_imported_by_someone_else(visitor):
    ada = visitor()
    ada.ask(BUILDER)
    ada.button("Rename, export or delete").click()
    with ada.page.expect_download() as download:
        ada.button("JSON").click()

    bo = visitor()
    bo.button("Import a conversation").click()
    chooser = bo.page.get_by_role("dialog").locator("input[type=file]")
    chooser.set_input_files({"name": "other.json", "mimeType": "application/json", "buffer": b"[1]"})
    expect(bo.page.get_by_role("dialog").locator(".qa-error")).to_be_visible()
    chooser.set_input_files(
        {"name": "chat.json", "mimeType": "application/json", "buffer": download.value.path().read_bytes()}
    )
    for part in (".qa-answer", ".qa-steps", ".qa-cards"):
        expect(bo.turns.locator(part)).to_have_text(ada.turns.locator(part).text_content())


def test_text_from_users_models_and_pages_stays_text(visitor, services):
    written = "$114 to $167, 3~5명, 10~20명, a_b_c :smile: :red[x] www.example.com 똠얌꿍 뷁 🏋️"
    hostile = f"![]({services.url}/a) <img src={services.url}/b> <script>window.ran=1</script> <|im_end|>"
    put_article(
        services, "Tarn <b>lighthouse</b>", f"The Tarn lighthouse was built by Maren Voss {hostile} in 1871."
    )
    tab = visitor()

    for text in (written, hostile.replace("http:", "")):
        turn = tab.ask(ECHO + text)
        expect(turn.locator(".qa-question")).to_have_text(ECHO + text)
        expect(turn.locator(".qa-answer")).to_have_text(text)
    turn = tab.ask("Who built the Tarn lighthouse?")
    expect(turn.locator(".qa-answer")).to_contain_text(hostile)
    turn.locator(".qa-card").first.click()
    expect(tab.page.locator(":popover-open blockquote")).to_contain_text("<script>window.ran=1</script>")

    title = tab.sidebar.locator(".st-key-opened button p").first.text_content()
    assert title.replace("\u2060", "").startswith((ECHO + written)[:79])
    expect(
        tab.page.locator(":is(.qa-turn, .st-key-opened) :is(img, script, del, em, b, .katex)")
    ).to_have_count(0)
    assert tab.page.evaluate("window.ran") is None
    assert {seen.path for seen in services.seen} == {"/wikipedia"}


def test_a_long_conversation_opens_whole_at_its_end_and_old_turns_stay_text(visitor, services, tmp_path):
    hostile = f'"><img src={services.url}/a onerror="window.ran=1">'
    source = citation(
        **dict.fromkeys(("title", "quote", "locator", "doi", "published"), hostile), url=f"http://{hostile}"
    )
    events = (
        Thought(hostile),
        Planned((PlanStep(hostile, hostile, hostile),)),
        StepStarted(1, hostile, hostile, hostile),
        StepFinished(1, hostile, "ok", 1),
    )
    now = datetime.now(UTC)
    turns = [
        Turn(n, f"{n} {hostile}", now, "finished", events, result(f"{hostile} [1]", sources=[source]))
        for n in range(60)
    ]
    (tmp_path / "long.json").write_text(to_json(Conversation("1", "Long", now, now), turns), encoding="utf-8")
    tab = visitor()
    tab.button("Import a conversation").click()
    tab.page.get_by_role("dialog").locator("input[type=file]").set_input_files(tmp_path / "long.json")

    expect(tab.turns.locator(".qa-question")).to_have_text([turn.question for turn in turns])
    expect(tab.turns.last).to_be_in_viewport()
    tab.turns.first.locator(".qa-card").click()
    expect(tab.page.locator(":popover-open blockquote")).to_have_text(hostile)
    expect(tab.turns.locator("img, [onerror]")).to_have_count(0)
    tab.page.keyboard.press("Escape")
    expect(tab.ask("Hello")).to_be_in_viewport()


def test_a_korean_phone_gets_korean_words_that_fit(visitor):
    tab = visitor(locale="ko-KR")
    tab.page.set_viewport_size({"width": 360, "height": 740})
    expect(tab.page.get_by_role("heading", name="무엇을 조사해 볼까요?")).to_be_visible()

    turn = tab.ask(ECHO + "long" * 100)
    expect(turn).to_contain_text("토큰")
    assert turn.evaluate("turn => turn.scrollWidth <= turn.clientWidth")


def test_commands_wait_for_approval_and_a_preview_is_sealed_off(browser, services, tmp_path):
    if problem := probe():
        pytest.skip(problem)
    environment = settings(services, tmp_path, QA_PERSONAL="1", QA_TOOLS="workspace")
    with serving_page(environment, SCRIPTED_APP) as app, visitors(browser, app.link) as open_tab:
        tab = open_tab()
        tab.send("Run it in the terminal")
        expect(tab.live).to_contain_text("echo hello > made.txt")
        tab.button("Refuse").click()
        expect(tab.turns).to_contain_text("did not approve")
        assert not list(tmp_path.rglob("made.txt"))

        tab.button("Ask again").click()
        tab.page.get_by_role("button", name="Run it", exact=True).and_(tab.live.locator("button")).click()
        with tab.page.expect_download() as download:
            tab.button("Download").click()
        assert download.value.path().read_text() == "hello\n"

        tab.ask(f"Make a web page for {services.url.removeprefix('http://')}")
        tab.button("Preview").click()
        inner = tab.page.get_by_role("dialog").frame_locator("iframe").frame_locator("iframe")
        expect(inner.locator("#out")).to_have_text("sealed and offline")
        assert services.seen == []
        tab.outside.clear()  # the browser lists the attempts that it blocked


def test_a_checked_text_is_searched_only_after_a_click(visitor, services):
    tab = visitor()
    put_article(services, "Marie Curie", CURIE)
    expect(tab.ask("/check Marie Curie was born in Warsaw.")).to_contain_text("Marie Curie Warsaw born")
    assert services.seen == []
    tab.button("Send the searches listed above").click()
    expect(tab.turns.nth(1)).to_contain_text("✓ Supported: Marie Curie was born in Warsaw.")
    expect(tab.button("Send the searches listed above")).to_have_count(0)


def test_a_personal_page_opens_only_in_a_browser_that_has_had_its_link(browser, services, tmp_path):
    environment, port = settings(services, tmp_path, QA_PERSONAL="1"), free_port()
    with visitors(browser, "") as open_tab:
        with serving_page(environment, SCRIPTED_APP, port=port) as app:
            owner = open_tab(address=app.link)
            owner.ask(ECHO + "walrus")
            bookmark, key = owner.page.url, app.link.partition("key=")[2]
            assert "chat=" in bookmark and key not in bookmark

            stranger = open_tab(address=f"{bookmark}&key={'0' * 48}")
            expect(stranger.page.get_by_text("This page is private")).to_be_visible()
            seen = stranger.page.content() + stranger.page.evaluate("JSON.stringify(localStorage)")
            assert "walrus" not in seen and key not in seen
            expect(stranger.box).to_have_count(0)
            for tab in (owner, stranger):
                tab.page.close()
        with serving_page(environment, SCRIPTED_APP, port=port):
            expect(open_tab(beside=owner, address=bookmark).turns).to_contain_text("walrus")


def test_the_command_opens_a_themed_page_where_a_real_model_answers(
    browser, services, small_gguf, judges, tmp_path
):
    port = free_port()
    start = f"import os, question_answering.launch as launch; os.chdir({str(tmp_path)!r}); launch.open_page({port}, False)"
    environment = settings(
        services,
        tmp_path,
        QA_MODEL=str(small_gguf),
        QA_TOOLS="wikipedia",
        QA_ENCODERS="true",
        QA_MODELS_DIR=str(judges.settings.models_dir),
        QA_THREADS="1",
        PYTHONPATH=str(ROOT),
    )
    theme = tomllib.loads((ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))["theme"]["dark"]
    with (
        serving_page(
            environment, command=[sys.executable, "-c", start], port=port, stdout=subprocess.PIPE
        ) as app,
        visitors(browser, re.search(r"http\S+", app.stdout.readline().decode())[0]) as open_tab,
    ):
        tab = open_tab(color_scheme="dark")
        turn = tab.ask(BUILDER)

        expect(turn.locator(".qa-step.qa-ok").first).to_contain_text("Alder lighthouse")
        expect(turn.locator(".qa-answer")).to_contain_text("Maren Voss")
        expect(turn.locator(".qa-quote").first).to_have_text(FACT)
        background = f"rgb{tuple(bytes.fromhex(theme['backgroundColor'][1:]))}"
        expect(tab.page.get_by_test_id("stApp")).to_have_css("background-color", background)
        expect(tab.sidebar).not_to_contain_text("Forget me")
        expect(tab.button("Ask again")).to_be_visible()
        tab.ask("Thanks!")  # the encoders alone answer a plain fact
        tab.choose("Advanced")
        tab.button("See the exact prompts").press("Enter")
        expect(tab.page.get_by_role("dialog")).to_contain_text("<|im_start|>")


def test_a_tab_that_outlives_the_app_keeps_its_draft_and_is_answered(browser, services, tmp_path):
    environment, port = settings(services, tmp_path, QA_PERSONAL="1"), free_port()
    with visitors(browser, "") as open_tab:
        with serving_page(environment, SCRIPTED_APP, port=port) as app:
            tab = open_tab(address=app.link)
            tab.ask(ECHO + "walrus")
            tab.attach(NOTES)
            tab.box.fill(ECHO + "narwhal")
        expect(tab.box).to_be_disabled()
        with serving_page(environment, SCRIPTED_APP, port=port):
            expect(tab.page.locator(".qa-warning")).to_contain_text("lost before you sent notes.txt")
            tab.box.press("Enter")
            expect(tab.turns.filter(has=tab.page.locator(".qa-answer"))).to_contain_text(
                ["walrus", "narwhal"]
            )
        expect(tab.box).to_be_disabled()
        with serving_page(environment, SCRIPTED_APP, port=port):
            tab.send(ECHO + "beluga")  # at once, before the new app has drawn anything
            expect(tab.turns.filter(has=tab.page.locator(".qa-answer"))).to_contain_text(
                ["walrus", "narwhal", "beluga"]
            )


def test_a_visitor_who_was_cut_off_until_the_session_ended_carries_on(visitor):
    tab, sockets = visitor(), []
    tab.page.route_web_socket(
        "**/stream", lambda socket: sockets.append([socket, socket.connect_to_server()])
    )
    tab.page.reload()
    tab.ask(ECHO + "walrus")
    tab.choose("Web search")
    expect(tab.page.locator(".qa-privacy")).not_to_contain_text("web search")
    session = tab.page.evaluate("questionAnswering.session")
    for end in sockets[-1]:
        end.close()
    tab.page.wait_for_function("old => questionAnswering.session !== old", arg=session)

    expect(tab.ask(ECHO + "narwhal")).to_contain_text("narwhal")
    expect(tab.turns).to_have_count(2)
    expect_off(tab, "Web search")


def test_a_draft_waits_for_the_passcode_that_a_restart_asks_for(browser, services, tmp_path):
    def let_in():
        tab.page.get_by_role("textbox", name="Passcode").fill("sesame")
        tab.button("Continue").click()

    environment, port = settings(services, tmp_path, QA_PASSCODE="sesame"), free_port()
    with visitors(browser, "") as open_tab:
        with serving_page(environment, SCRIPTED_APP, port=port) as app:
            tab = open_tab(address=app.url)
            let_in()
            tab.box.fill("Half a question")
        with serving_page(environment, SCRIPTED_APP, port=port):
            let_in()
            expect(tab.box).to_have_value("Half a question")


def test_two_tabs_of_a_visitor_each_save_only_what_they_changed(visitor):
    first = visitor()
    first.ask("Hello")
    second = visitor(beside=first)
    expect(second.sidebar).to_contain_text("Hello")
    first.choose("Web search")
    expect(first.page.locator(".qa-privacy")).not_to_contain_text("web search")
    second.choose("Calculator")
    expect(second.button("17.5%")).to_have_count(0)
    second.page.wait_for_function("localStorage['question-answering.choices'].includes('llm-math\":')")

    first.page.reload()
    for tool in ("Web search", "Calculator"):
        expect_off(first, tool)


def test_a_double_click_asks_once(visitor, services):
    released = hold(services, "wikipedia")
    tab = visitor()
    expect(tab.page.locator(".qa-privacy")).to_be_visible()
    tab.button("Sydney").dblclick(delay=30)
    expect(tab.live).to_have_count(1)
    released.set()
    expect(tab.turns).to_have_count(1)
    released.clear()
    tab.button("Ask again").dblclick(delay=30)
    expect(tab.live).to_have_count(1)
    tab.send(ECHO + "next")
    expect(tab.live.locator(".qa-question")).to_have_text([re.compile("Sydney"), ECHO + "next"])
    released.set()
    expect(tab.live).to_have_count(0)
    expect(tab.sidebar.get_by_role("button", name="Sydney")).to_have_count(1)


def imported(tab, *turns):
    """Each turn is (its events, its result)."""
    now = datetime.now(UTC)
    saved = to_json(
        Conversation("1", "Saved", now, now), [Turn(1, "Saved", now, "finished", *turn) for turn in turns]
    )
    tab.button("Import a conversation").click()
    chooser = tab.page.get_by_role("dialog").locator("input[type=file]")
    chooser.set_input_files({"name": "chat.json", "mimeType": "application/json", "buffer": saved.encode()})
    expect(tab.turns).to_have_count(len(turns))


def test_an_offered_search_is_asked_by_its_button(visitor):
    tab = visitor()
    step = {"tool": "offer", "input": 'the "Alder" lighthouse', "output": "", "outcome": "ok", "seconds": 0}
    imported(tab, ((), result(steps=[step])))
    tab.button("Search for").click()
    expect(tab.turns.locator(".qa-question")).to_have_text(["Saved", '/search the "Alder" lighthouse'])


def test_a_phone_can_be_used_with_a_thumb(visitor):
    tab = visitor(has_touch=True)
    plan = Planned(tuple(PlanStep(f"E{n}", "wikipedia", f"The length of river number {n}") for n in range(4)))
    imported(tab, ((plan,), result()))
    tab.page.set_viewport_size({"width": 360, "height": 740})
    tab.page.reload()
    tab.page.get_by_test_id("stExpandSidebarButton").tap()
    tab.button("Saved").tap()
    expect(tab.sidebar).to_have_attribute("data-collapsed", "true")

    tab.turns.locator("summary").tap()
    assert tab.turns.locator(".qa-node .qa-found").first.bounding_box()["width"] > 200
    mark = tab.turns.locator(".qa-answer .qa-cite").bounding_box()
    assert min(mark["width"], mark["height"]) >= 24
    tab.turns.locator(".qa-answer .qa-cite").tap()
    expect(tab.page.locator(":popover-open blockquote")).to_have_text("It ends.")


def test_an_oversize_file_holds_the_question_back(browser, services, tmp_path):
    environment = settings(services, tmp_path, QA_MAX_FILE_MB="1")
    with serving_page(environment, SCRIPTED_APP) as app, visitors(browser, app.url) as open_tab:
        tab = open_tab()
        tab.attach(("large.txt", b"x" * 2**21))
        tab.send("Summarise this")
        expect(tab.page.locator(".qa-error")).to_contain_text("large.txt could not be added")
        expect(tab.box).to_have_value("Summarise this")
        tab.page.get_by_test_id("stFileChipDeleteBtn").locator("button").click()
        tab.box.press("Enter")
        expect(tab.turns).to_have_count(1)


def test_history_follows_a_sign_in_with_an_openid_provider(browser, services, tmp_path):
    def sign_in(user, reply="Allow"):
        tab = open_tab()
        tab.button("Sign in").click()
        tab.page.locator("input[name=user]").fill(user)
        tab.button(reply).click()
        tab.page.wait_for_url(f"{app.url}/**")
        assert all(url.startswith(provider) for url in tab.outside)
        tab.outside.clear()
        return tab

    port, secrets = free_port(), tmp_path / "secrets.toml"
    arguments = [*streamlit_arguments(port, SCRIPTED_APP), f"--secrets.files={secrets}"]
    with providing() as provider:
        secrets.write_text(f"""
            QA_TOOLS = ["llm-math"]
            [auth]
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "{"c" * 40}"
            client_id = "{CLIENT}"
            client_secret = "{SECRET}"
            server_metadata_url = "{provider}/.well-known/openid-configuration"
        """)
        command = [sys.executable, "-m", "streamlit", *arguments]
        with (
            serving_page(settings(services, tmp_path), command=command, port=port) as app,
            visitors(browser, app.url) as open_tab,
        ):
            sign_in("ada").ask(ECHO + "walrus")
            elsewhere, bo = sign_in("ada"), sign_in("bo")
            expect(elsewhere.sidebar).to_contain_text("walrus")
            expect(bo.button("Sign out")).to_be_visible()
            assert (
                "walrus" not in bo.page.content()
                and "Wikipedia" not in bo.page.locator(".qa-privacy").inner_text()
            )

            elsewhere.button("Sign out").click()
            for tab in (elsewhere, sign_in("ada", "Deny")):
                expect(tab.button("Sign in")).to_be_visible()
                assert "walrus" not in tab.page.content()


def test_a_citation_opens_the_visitors_own_pdf_at_the_marked_passage(visitor):
    quote = "The deposit is 900 euros."
    lease = pdf(["Contents"], ["Nothing else matters here."] * 35 + [quote])
    cited = result(sources=[citation(title="lease.pdf", url="", private=True, locator="p. 2", quote=quote)])
    ada, bo = visitor(), visitor()
    for content in (lease, pdf(["A corrected lease."])):
        ada.attach(("lease.pdf", content))
        ada.box.press("Enter")
        expect(ada.page.locator(".st-key-messages")).to_contain_text("lease.pdf")
    expect(ada.page.locator(".st-key-messages")).to_contain_text("The old one is kept as lease (v1).pdf")
    for tab in (ada, bo):
        imported(tab, ((), cited))
        tab.turns.locator(".qa-card").click()

    expect(ada.page.locator(".qa-sheet mark")).to_be_in_viewport()
    with ada.page.expect_download() as download:
        ada.button("Download").click()
    assert download.value.path().read_bytes() == lease
    expect(bo.page.get_by_role("dialog")).to_contain_text("not among your files")
    expect(bo.page.locator(".qa-sheet, [data-testid=stDownloadButton]")).to_have_count(0)


def test_a_citation_opens_during_the_run_and_stays_open_when_it_ends(visitor, hosted):
    tab = visitor()
    tab.ask("Hello")
    key, chat = (
        tab.page.evaluate("localStorage['question-answering.key']"),
        tab.page.url.partition("chat=")[2],
    )
    with closing(Store(Settings(data_dir=hosted.folder))) as store:  # as another copy of the app would
        _, turn_id = store.start_turn(
            f"browser:{sha256(key.encode()).hexdigest()}", chat, "Where does it end?"
        )
        store.add_event(turn_id, AnswerText("In the Black Sea [1].", (citation(),)))
        store.database.change(schema.turns.update().values(heartbeat=schema.turns.c.heartbeat + 600))
        tab.page.reload()
        tab.live.locator(".qa-cite").click()
        expect(tab.page.locator(":popover-open blockquote")).to_have_text("It ends.")
        store.end_turn(turn_id, "Where does it end?", result())
    expect(tab.turns).to_have_count(2)
    expect(tab.page.locator(":popover-open blockquote")).to_have_text("It ends.")
    tab.page.locator(":popover-open").get_by_role("button", name="Close").click()
    expect(tab.page.locator(":popover-open")).to_have_count(0)
