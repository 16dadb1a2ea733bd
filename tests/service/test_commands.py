"""The real command, in processes of its own."""

import asyncio
import io
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from httpx_sse import connect_sse
from mcp import Client, StdioServerParameters

from question_answering import cli, contact, doctor, terminal
from question_answering.history.keys import api_key
from question_answering.history.records import LOCAL_OWNER
from question_answering.history.store import Store
from question_answering.llm import loading
from question_answering.settings import Settings
from tests.scripted import finishes
from tests.service.helpers import ROOT, SLOW, chatty, result, start


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process: (exit code, standard output, standard error)."""

    def command(*arguments, llm=None):
        monkeypatch.setattr(os, "environ", dict(os.environ))
        monkeypatch.setattr(sys, "argv", ["question-answering", *map(str, arguments)])
        if llm is not ...:
            monkeypatch.setattr(loading, "load_llm", lambda **_: llm or pytest.fail("a model was loaded"))
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return command


@contextmanager
def serving():
    with start("serve", "--port", "0") as process:
        try:
            address = re.search(r"http://[\d.]+:\d+", process.stderr.readline())[0]
            key = {"Authorization": f"Bearer {api_key(Settings())}"}
            with httpx.Client(base_url=address, headers=key, timeout=30) as client:
                yield process, client
        finally:
            process.kill()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "question_answering", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "serve" in done.stdout
    assert not re.search("langchain|pydantic|sqlalchemy|streamlit", done.stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " "], "empty"),
        (["ask", "Hi", "--strategy", "guess"], "plan-and-solve"),
        (["ask", "Hi", "--tools", "wikipedia,bing"], "'bing'"),
        (["ask", "Hi", "--documents", "no/such/folder"], "no/such/folder"),
        (["serve", "--host", "0.0.0.0"], "QA_API_KEY"),
        (["serve", "--tools", "bing"], "'bing'"),
        (["mcp", "--strategy", "guess"], "plan-and-solve"),
    ],
)
def test_bad_arguments_get_one_line_before_a_model_loads(command, arguments, message):
    code, out, err = command(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1) and message in err


def test_an_empty_key_is_no_key(command, monkeypatch):
    monkeypatch.setenv("QA_API_KEY", "")
    assert command("serve", "--host", "0.0.0.0")[0] == 2


def test_a_blank_path_is_not_the_current_folder_and_a_tilde_is_home(monkeypatch):
    for name, value in {"DOCUMENTS": "", "THREADS": "", "TOOLS": "", "DATA_DIR": "~/qa"}.items():
        monkeypatch.setenv(f"QA_{name}", value)
    settings = Settings()
    assert (settings.documents, settings.threads, settings.tools) == (None, None, ())
    assert settings.data_dir == Path.home() / "qa"


def test_the_key_is_made_once_and_only_its_owner_can_read_it(command):
    file, printed = Settings().data_dir / "api.key", command("key")[1]
    assert printed == command("key")[1] == f"{file.read_text()}\n" and len(printed) > 40
    assert file.stat().st_mode & 0o777 == 0o600
    file.unlink()
    assert command("key")[1] != printed


def test_a_missing_model_is_one_line(command):
    code, out, err = command("ask", "Hi", "--model", "gone.gguf", llm=...)
    assert (code, out, err.count("\n")) == (1, "", 1) and "gone.gguf" in err


def test_a_plain_sum_loads_no_chat_model(command, with_encoders, tmp_path):
    (unloadable := tmp_path / "cut.gguf").write_bytes(b"GGUF")
    code, out, _ = command("ask", "--model", unloadable, "--tools", "llm-math", "17 * 23", llm=...)
    assert code == 0 and "391" in out
    code, _, err = command("ask", "--model", unloadable, "--tools", "", "Write a poem about rain", llm=...)
    assert code == 1 and "cut.gguf is cut short" in err


def test_models_are_listed(command, monkeypatch, tmp_path):
    monkeypatch.setenv("QA_MODELS_DIR", str(tmp_path))
    (tmp_path / "mine.gguf").touch()
    (tmp_path / "smollm2-135m.gguf").touch()
    listed = command("models", "list")[1]
    assert "mine.gguf" in listed and re.search("smollm2-135m.*downloaded", listed)
    assert command("models", "pull", "smollm2-135m")[1] == f"{tmp_path / 'smollm2-135m.gguf'}\n"


@pytest.mark.parametrize(("ok", "code"), [(True, 0), (None, 0), (False, 1)])
def test_doctor_fails_only_for_what_is_broken(command, monkeypatch, ok, code):
    monkeypatch.setattr(doctor, "check_all", lambda settings: [doctor.Check("wikipedia", ok, "A detail.")])
    ended, out, _ = command("doctor")
    assert ended == code and "wikipedia: A detail." in out


def test_steps_go_to_standard_error_and_sources_to_standard_output(command, tmp_path):
    notes = tmp_path / "birds.txt"
    notes.write_text("The zorblax bird nests in Porto.")
    llm = chatty()
    llm.script |= {"understander": "fact", "next": finishes("Porto", "The zorblax bird nests in Porto.")}
    asking = ("ask", "Where does the zorblax bird nest?", "--documents", notes)
    code, out, err = command(*asking, llm=llm)
    assert code == 0 and "Porto" in out and "[1] birds" in out
    assert "documents: " in err and "documents: " not in out
    assert json.loads(command(*asking, "--json", llm=llm)[1])["answer"] == "Porto"


def test_an_answer_without_a_source_has_its_own_exit_code(command):
    llm = chatty()
    llm.script |= {"understander": "fact", "chat": "Lisbon, I think."}
    code, out, _ = command("ask", "What is the capital of Portugal?", "--tools", "wikipedia", llm=llm)
    assert code == 3 and "Unverified" in out


def test_control_characters_never_reach_the_terminal(command):
    llm = chatty()
    llm.script["chat"] = "Hi \x1b]0;title\x07 \x9b2J"
    for flags in ([], ["--json"]):
        _, out, err = command("ask", "Hello", *flags, llm=llm)
        assert "title" in out and not re.search("[\x1b\x07\x9b]", out + err)


def test_the_question_may_be_a_file_as_notepad_saves_it(tmp_path):
    (tmp_path / "question").write_text("Translate 안녕\r\n", encoding="utf-16")
    with (tmp_path / "question").open() as file:
        out, _ = (process := start("ask", stdin=file)).communicate()
    assert (process.returncode, out) == (0, "You said: Translate 안녕\n")


@pytest.mark.parametrize("ending", [[], ["-"]])
def test_piped_text_follows_the_question(command, monkeypatch, ending):
    echo = SimpleNamespace(invoke=lambda inputs, config: result(inputs["input"], sources=[]))
    monkeypatch.setattr("question_answering.agent.load_agent", lambda *_: echo)
    reading, writing = os.pipe()
    os.write(writing, "teh 초안\n".encode())
    os.close(writing)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert command("ask", "Proofread this", *ending, llm=chatty())[1] == "Proofread this\n\nteh 초안\n"


def test_a_file_that_a_shell_loop_is_reading_is_left_to_it(command, monkeypatch, tmp_path):
    (tmp_path / "questions").write_text("Hello\nNext\n")
    with (tmp_path / "questions").open() as file:
        file.seek(6)
        monkeypatch.setattr(sys, "stdin", file)
        assert command("ask", "Hello", llm=chatty())[:2] == (0, "You said: Hello\n")
        assert file.read() == "Next\n"


@pytest.mark.parametrize("arguments", [("ask", SLOW), ("models", "list")])
def test_a_full_output_is_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        _, err = (process := start(*arguments, stdout=full)).communicate()
    assert process.returncode == 1 and "Traceback" not in err
    assert err.endswith("The output cannot be written: No space left on device.\n")


def test_a_closed_output_ends_the_run_quietly():
    with start("ask", SLOW, stdin=subprocess.DEVNULL) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 1


def test_a_data_folder_that_cannot_hold_the_index_is_a_failure(command, monkeypatch, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Herons wade.")
    monkeypatch.setenv("QA_DATA_DIR", str(notes / "data"))
    code, _, err = command("ask", "Who wades?", "--documents", notes)
    assert code == 1 and "QA_DATA_DIR" in err


def test_an_installed_package_advises_its_own_python(command, monkeypatch):
    monkeypatch.setattr("question_answering.settings.CHECKOUT", None)
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    assert command("mcp")[2].endswith(f'{sys.executable} -m pip install "question-answering[mcp]"\n')


@pytest.mark.parametrize(("typed", "saved"), [("nobody\nme@example.org\n", "me@example.org"), ("\n", None)])
def test_the_terminal_asks_for_a_contact_once(monkeypatch, typed, saved):
    class Keyboard(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(contact, "WIKIMEDIA", ("127.0.0.1",))
    monkeypatch.setattr(contact, "_origin", lambda: "")
    monkeypatch.setattr(sys, "stdin", Keyboard(typed + "unread"))
    monkeypatch.setattr(sys, "stderr", Keyboard())
    for _ in range(2):
        terminal.ask_for_contact(["wikipedia"], Settings())
    assert (contact.known_contact(Settings()), sys.stdin.read()) == (saved, "unread")


def test_ctrl_c_stops_and_keeps_what_was_written():
    with start("ask", SLOW) as process:
        assert process.stdout.read(3) == "And"
        process.send_signal(signal.SIGINT)
        assert "Cut short" in process.stdout.read() and "Traceback" not in process.stderr.read()
    assert process.returncode == 130


def test_kill_9_loses_no_finished_turn_and_the_unfinished_one_says_so(on_each_database):
    def reopened():
        with closing(Store(Settings())) as store:
            return store.turns(LOCAL_OWNER, first["conversation_id"])

    with serving() as (process, client):
        first = client.post("/ask", json={"question": "Hello"}).json()
        body = {"question": SLOW, "conversation_id": first["conversation_id"]}
        with connect_sse(client, "POST", "/ask", json=body) as stream:
            events = stream.iter_sse()
            next(event for event in events if event.event == "answer_text")
            assert [turn.state for turn in reopened()] == ["finished", "running"]
            process.send_signal(signal.SIGKILL)
            process.wait()
    finished, unfinished = reopened()
    assert finished.output == first["output"]
    assert unfinished.state == "interrupted" and unfinished.output.startswith("And")


def test_the_official_mcp_client():
    arguments = ["-m", "tests.service.helpers", "mcp", "--tools", "llm-math"]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=ROOT, env=dict(os.environ))
    progress = []

    async def heard(done, total, message):
        progress.append(message)

    async def session():
        async with Client(server) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["research"]
            empty = await client.call_tool("research", {"question": " "})
            assert empty.is_error and "empty" in empty.content[0].text
            with pytest.raises(TimeoutError):  # giving up must free the model for the next call
                await asyncio.wait_for(client.call_tool("research", {"question": SLOW}), 1)
            call = client.call_tool("research", {"question": "What is 6 * 7?"}, progress_callback=heard)
            return await asyncio.wait_for(call, 40)

    reply = asyncio.run(session())
    assert reply.structured_content["answer"] == "42" and "42" in reply.content[0].text
    assert any("llm-math" in message for message in progress)
