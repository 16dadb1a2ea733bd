import os
import socket
import threading
import time
from dataclasses import replace

import pytest

from question_answering.errors import InputError, Stopped, ToolError
from question_answering.research.desk import list_files
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools import sandbox, workspace
from question_answering.tools.workspace import read_file, save_file, terminal

needs_sandbox = pytest.mark.skipif(bool(sandbox.probe()), reason=str(sandbox.probe()))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "diary.txt").write_text("private")
    (tmp_path / "work").mkdir()
    with running(Run(options=Options(workspace=tmp_path / "work", approve=lambda command: True))):
        yield tmp_path / "work"


def test_is_refused_to_visitors():
    with pytest.raises(InputError, match="your own computer"):
        workspace.build(Settings())


def test_has_no_terminal_without_a_sandbox(monkeypatch):
    monkeypatch.setattr(sandbox, "probe", lambda: "no bubblewrap")
    assert [tool.name for tool in workspace.build(Settings(personal=True))] == ["save_file", "read_file"]


def test_reads_back_what_it_saved(folder):
    save_file("notes/메모.txt", "안녕하세요\n")
    assert read_file("/workspace/notes/메모.txt").sources[0].text == "안녕하세요\n"
    with pytest.raises(ToolError, match="holds: notes/메모"):
        read_file("other.txt")


@pytest.mark.parametrize(
    "path", ["../diary.txt", "{outside}/diary.txt", "link", "up/diary.txt", "pipe", "loop", "a\0b", ""]
)
def test_no_path_or_link_leads_out(folder, path):
    (folder / "link").symlink_to(folder.parent / "diary.txt")
    (folder / "up").symlink_to(folder.parent)
    (folder / "loop").symlink_to(folder / "loop")
    os.mkfifo(folder / "pipe")
    path = path.format(outside=folder.parent)
    with pytest.raises(ToolError):
        read_file(path)
    with pytest.raises(ToolError):
        save_file(path, "changed")
    assert (folder.parent / "diary.txt").read_text() == "private"
    assert list_files(folder) == []


@pytest.mark.parametrize("approve", [None, lambda command: False])
def test_an_unapproved_command_does_not_run(folder, approve):
    with (
        running(Run(options=Options(workspace=folder, approve=approve))),
        pytest.raises(ToolError, match="not run"),
    ):
        terminal("touch made")
    assert list_files(folder) == []


def test_a_file_is_replaced_only_with_approval(folder):
    save_file("a.txt", "first")
    with running(Run(options=Options(workspace=folder))), pytest.raises(ToolError, match="approval"):
        save_file("a.txt", "second")
    assert (folder / "a.txt").read_text() == "first"
    assert save_file("a.txt", "€6").report.startswith("Replaced")
    assert read_file("a.txt").sources[0].text == "€6"


def test_a_run_may_mend_its_own_file_until_something_else_has_changed_it(folder):
    with running(Run(options=Options(workspace=folder))):
        save_file("a.txt", "first")
        save_file("a.txt", "second")
        (folder / "a.txt").write_text("results")
        with pytest.raises(ToolError, match="approval"):
            save_file("a.txt", "third")


@needs_sandbox
def test_an_upload_can_be_read_but_not_changed_and_a_folder_stays_closed(folder):
    options = Options(workspace=folder, documents=[folder.parent / "diary.txt", folder.parent], approve=bool)
    with running(Run(options=options)):
        assert terminal("ls; cat diary.txt").value == "diary.txt\nprivate"
        assert read_file("diary.txt").sources[0].text == "private"
        for command in ("echo x > diary.txt", "rm diary.txt"):
            with pytest.raises(ToolError, match="status"):
                terminal(command)
    assert list_files(folder) == [] and (folder.parent / "diary.txt").read_text() == "private"
    with running(Run(options=replace(options, approve=None))), pytest.raises(ToolError, match="approval"):
        save_file("diary.txt", "made up")


def test_a_file_past_the_limit_is_neither_saved_nor_read(folder):
    with pytest.raises(ToolError, match="1,000,000 bytes"):
        save_file("big.txt", "가" * 400_000)
    assert list_files(folder) == []
    (folder / "big.txt").write_bytes(b"x" * 1_000_001)
    with pytest.raises(ToolError, match="1,000,000 bytes"):
        read_file("big.txt")


@needs_sandbox
def test_only_the_end_of_a_long_output_is_kept(folder):
    output = terminal("seq 100000").value
    assert "left out" in output and output.endswith("100000") and len(output) < 4100


@needs_sandbox
def test_waiting_for_approval_costs_no_time(folder):
    def slowly(command):
        time.sleep(0.3)
        return command == "echo hi" and run.seconds_left > 100

    deadline = time.monotonic() + 100
    with running(Run(options=Options(workspace=folder, approve=slowly), deadline=deadline)) as run:
        assert terminal("echo hi").value == "hi"
    assert deadline + 0.29 <= run.deadline < deadline + 100


@needs_sandbox
def test_runs_a_saved_program(folder):
    save_file("six.py", "open('out.txt', 'w').write('done')\nprint(2 * 3)")
    assert terminal("python3 six.py").value == "6"
    assert (folder / "out.txt").read_text() == "done"


@needs_sandbox
def test_a_command_sees_no_other_file_variable_or_network(folder, monkeypatch):
    monkeypatch.setenv("QA_PASSCODE", "sesame")
    assert "sesame" not in terminal("env").value
    with pytest.raises(ToolError, match="No such file"):
        terminal(f"cat {folder.parent}/diary.txt")
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(ToolError, match="refused"):
        terminal(f'python3 -c "import socket; socket.create_connection({server.getsockname()})"')


@needs_sandbox
@pytest.mark.parametrize(
    ("limit", "value", "command", "cause"),
    [
        ("MAX_SECONDS", 0.5, "sleep 600", "may run for"),
        ("MAX_MEMORY_MB", 100, "python3 -c 'bytearray(300_000_000)'", "MemoryError"),
        ("MAX_PROCESSES", 6, "for n in 1 2 3 4 5 6 7 8; do sleep 600 & done; wait", "6 processes"),
        ("MAX_FILES", 2, "touch a b c; sleep 600", "2 files"),
        ("MAX_FOLDER_MB", 1, "for n in 1 2; do head -c 900000 /dev/zero > $n; done; sleep 600", "holds 1 MB"),
    ],
)
def test_limits_end_a_command(folder, monkeypatch, limit, value, command, cause):
    monkeypatch.setattr(sandbox, limit, value)
    with pytest.raises(ToolError, match=cause):
        terminal(command)


@needs_sandbox
def test_stop_ends_a_command_and_what_it_started(folder):
    options = Options(workspace=folder, approve=lambda command: True)
    threading.Timer(0.5, options.stop.set).start()
    with running(Run(options=options)), pytest.raises(Stopped):
        terminal("(while true; do echo >> ticks; sleep 0.02; done) & wait")
    time.sleep(0.2)
    (folder / "ticks").unlink(missing_ok=True)
    time.sleep(0.2)
    assert list_files(folder) == []
