"""The workspace's loop, with a scripted model and the real sandbox."""

import threading

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

from question_answering.tools import sandbox
from tests.local_tools.test_workspace import needs_sandbox
from tests.scripted import finishes
from tests.strategies.library import ask

WRITE_AND_RUN = "write[six.py]\nrun[python3 six.py]"
GOOD, BROKEN, CAUSE = "print(2 * 3)\n```\nIt prints 7.", "print(six)\n```", " a name that is not defined."


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("QA_PERSONAL", "1")
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def work(folder):
    def go(plan, coder=GOOD, message="Do it", task="operate", allows=True, script=(), **options):
        asked = []
        options = {"names": ["workspace"], "tools": [], "workspace": folder} | options
        script = {"understander": task, "foreman": plan, "coder": coder, "chat": "A reply.", **dict(script)}
        result = ask(message, script, approve=lambda action: asked.append(action) or allows, **options)
        return {**result, "asked": asked}

    return go


def after(result):
    return [HumanMessage("Do it"), AIMessage(result["output"])]


@needs_sandbox
@pytest.mark.parametrize("task", ["operate", "write"])
def test_it_saves_and_runs_and_tells_only_what_happened(work, folder, task):
    result = work(WRITE_AND_RUN, task=task)
    assert (folder / "six.py").read_text() == "print(2 * 3)\n"
    assert result["output"] == (
        "I saved `six.py`:\n\n```\nprint(2 * 3)\n```\n\nI ran `python3 six.py`. It printed:\n\n```\n6\n```"
    )
    assert (result["answer"], result["status"], result["asked"]) == ("6", "answered", ["python3 six.py"])


@needs_sandbox
@pytest.mark.parametrize(
    ("first", "error"),
    [(BROKEN, "NameError"), ("six = 6\n```", "printed nothing"), ("print(0, 0.0)", "nothing matched")],
)
def test_it_reads_the_error_mends_and_asks_again(work, first, error):
    result = work(WRITE_AND_RUN, [first, CAUSE, GOOD])
    assert error in result["llm"].prompts("coder")[1]
    assert (result["answer"], result["status"], result["asked"]) == ("6", "answered", ["python3 six.py"] * 2)
    assert "Run 1 went wrong" in result["output"] and "NameError" not in result["output"]


@needs_sandbox
@pytest.mark.parametrize(
    ("coder", "runs"), [([BROKEN, CAUSE, BROKEN], 1), ([BROKEN, CAUSE, "a\n```", CAUSE, "b\n```"], 3)]
)
def test_what_cannot_be_mended_is_a_failure_and_ends_the_plan(work, coder, runs):
    result = work(f"{WRITE_AND_RUN}\nrun[rm six.py]", coder)
    assert (result["answer"], result["status"], len(result["asked"])) == (None, "not_found", runs)
    assert "and it failed" in result["output"] and result["output"].endswith("Not done: `rm six.py`")


@needs_sandbox
def test_a_refusal_is_told_as_one(work):
    result = work(WRITE_AND_RUN, allows=False)
    assert result["output"].endswith("`python3 six.py`: This was not run: you did not approve it.")
    assert "I saved" in result["output"] and len(result["asked"]) == 1


@needs_sandbox
def test_a_follow_up_knows_the_files_and_changes_one_only_with_approval(work, folder):
    history = after(work("write[six.py]"))
    again = work("run[python3 six.py]", message="Run it", task="rework", history=history)
    assert again["llm"].prompts("foreman") == ["Files: six.py\nLast reply: about six.py\nRequest: Run it"]
    assert again["answer"] == "6"
    changed = work(WRITE_AND_RUN, "print(7)", task="chat", history=history, allows=False)
    assert "print(2 * 3)" in changed["llm"].prompts("coder")[0]
    assert "I saved" not in changed["output"] and (folder / "six.py").read_text() == "print(2 * 3)\n"


@needs_sandbox
def test_code_from_the_last_reply_is_run_as_it_stands(work):
    history = after({"output": "Try:\n```python\nprint([5][0])\n```\nGood luck."})
    result = work("copy[main.py]\nrun[python3 main.py]", history=history)
    assert result["answer"] == "5" and result["llm"].prompts("coder") == []


@needs_sandbox
def test_a_program_reads_an_upload_and_its_new_files_are_named(work, folder, tmp_path):
    (upload := tmp_path / "매출.csv").write_bytes("지역,금액\n서울,40\n부산,25\n대구,10\n".encode("cp949"))
    program = "open('out.txt', 'w').write(open('매출.csv', encoding='cp949').read())"
    result = work(WRITE_AND_RUN, program, "매출.csv 파일을 읽어줘", documents=[upload])
    assert "매출.csv (encoding cp949) starts:\n지역,금액" in result["llm"].prompts("coder")[0]
    assert "`out.txt`" in result["output"] and "서울" in (folder / "out.txt").read_text()
    assert sorted(path.name for path in folder.iterdir()) == ["out.txt", "six.py"]


@needs_sandbox
def test_after_stop_the_reply_says_what_was_and_was_not_done(folder):
    stop, script = threading.Event(), {"understander": "operate", "foreman": WRITE_AND_RUN, "coder": GOOD}
    options = {"workspace": folder, "stop": stop, "approve": lambda _: not stop.set()}
    result = ask("Do it", script, names=["workspace"], tools=[], **options)
    assert result["status"] == "cut_short"
    assert "I saved" in result["output"] and "Not done: `python3 six.py`" in result["output"]


def test_the_coder_gets_figures_without_commas(work):
    result = work("write[a.py]", message="Take $12,750, 250,000 and 120,180 or [1,200,3]")
    prompt = result["llm"].prompts("coder")[0]
    assert "$12750, 250000 and 120,180 or [1,200,3]" in prompt


@needs_sandbox
def test_zeros_that_the_model_stands_by_come_with_a_warning(work):
    assert work(WRITE_AND_RUN, "print(0, 0)")["output"].endswith("may be a mistake in the program.")


def test_an_unfinished_file_is_not_saved(work, folder):
    result = work(WRITE_AND_RUN, "\n```")
    assert "did not finish" in result["output"] and list(folder.iterdir()) == []


def test_markdown_keeps_its_own_code_blocks(work, folder):
    work("write[a.md]", "Start it:\n```\nmake\n```\nDone.\n```")
    assert (folder / "a.md").read_text() == "Start it:\n```\nmake\n```\nDone.\n"


def test_without_a_terminal_the_python_tool_runs_it_or_nothing_does(work, monkeypatch, folder):
    monkeypatch.setattr(sandbox, "probe", lambda: "no bubblewrap")
    assert work(WRITE_AND_RUN, names=["workspace", "python_repl"])["answer"] == "6"
    result = work(WRITE_AND_RUN)
    assert "there is no terminal" in result["output"] and "I ran" not in result["output"]


@pytest.mark.parametrize("plan", ["nothing", "write[poem.txt]", "Roses are red."])
def test_a_poem_stays_a_reply(work, folder, plan):
    assert work(plan, message="Write a poem", task="write")["output"] == "A reply."
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("wanted", "files"), [("program", ["six.py"]), ("answer", [])])
def test_a_question_on_a_file_gets_a_script_only_if_it_asks_for_one(work, folder, wanted, files):
    work("write[six.py]", task="table", script={"receiver": wanted, "router": "none"})
    assert [path.name for path in folder.iterdir()] == files


def test_the_users_own_tool_keeps_its_requests(work):
    @tool
    def tickets(number: int) -> int:
        """Close a ticket."""
        return number

    script = {"router": "tickets", "arguments": '{"number": 7}', "next": finishes("7")}
    result = work(WRITE_AND_RUN, script=script, tools=[tickets])
    assert [step["tool"] for step in result["steps"]] == ["tickets"]
