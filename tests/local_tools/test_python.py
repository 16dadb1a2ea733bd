import threading

import pytest

from question_answering.errors import Stopped, ToolError
from question_answering.settings import Settings
from question_answering.tools import python_repl
from tests.scripted import ScriptedModel


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("2**10", "1024"),
        ("print('뷁')\n1 + 1", "뷁\n2"),
        ("```python\nimport math\nmath.gcd(8, 12)\n```", "4"),
        ("x = 1", None),
    ],
)
def test_gives_what_is_printed_and_the_last_value(call, code, output):
    assert call("python_repl", code).value == output


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("input()", "Nobody can type"),
        ("while True: pass", "may run for"),
        ("'a' * 10**10", "memory"),
        ("print('a' * 2_000_000)", "print 1 MB"),
        ("import socket", "no files or network"),
        ("def f(:", "SyntaxError"),
    ],
)
def test_failures_name_their_cause(call, monkeypatch, code, cause):
    monkeypatch.setattr(python_repl, "MAX_SECONDS", 1.0)
    with pytest.raises(ToolError, match=cause):
        call("python_repl", code)


def test_the_model_is_told_of_modules_that_the_sandbox_has(call):
    assert python_repl.MODULES in python_repl.build(Settings())[0].description
    assert call("python_repl", f"import {python_repl.MODULES}\n1").value == "1"


def test_cannot_read_a_file(call, tmp_path):
    (tmp_path / "diary.txt").write_text("private")
    with pytest.raises(ToolError, match="PermissionError"):
        call("python_repl", f"open({str(tmp_path / 'diary.txt')!r}).read()")


def test_long_output_is_cut_and_says_so(call):
    found = call("python_repl", "print('a' * 9000)")
    assert len(found.value) == python_repl.MAX_SHOWN_CHARS
    assert "9,000" in found.notes[0]


def test_output_cannot_close_its_block(call):
    assert call("python_repl", "'`' * 3").report.endswith("````\n```\n````")


def test_stop_ends_an_endless_loop(call, monkeypatch):
    monkeypatch.setattr(python_repl, "MAX_SECONDS", 3600.0)
    stop = threading.Event()
    threading.Timer(0.5, stop.set).start()
    with pytest.raises(Stopped):
        call("python_repl", "while True: pass", stop=stop)
    assert python_repl.probe() is None


def test_pal_math_shows_the_model_its_error_once(call):
    model = ScriptedModel(script={"programmer": ["answer = pens * 0.1", "pens = 3\nanswer = pens * 0.1"]})
    assert call("pal-math", "What do 3 pens at $0.10 cost?", model).value == "0.3"
    assert "NameError" in model.prompts("programmer")[1]


def test_pal_math_takes_no_guess_for_a_result(call):
    model = ScriptedModel(script={"programmer": ["answer = 14 * 37\nanswer = 508", "answer = 14 * 37"]})
    assert call("pal-math", "What do 14 pens at $37 cost?", model).value == "518"


def test_pal_math_refuses_an_answer_that_is_no_number(call):
    with pytest.raises(ToolError, match="not a number"):
        call("pal-math", "What do 3 pens cost?", ScriptedModel(script={"programmer": "answer = 'a lot'"}))
