"""The benchmarks follow the code that they measure."""

import json
import pkgutil
import sys
from importlib import import_module

import pytest

import benchmarks
from benchmarks import korean, tool_choice
from question_answering import load_agent
from tests.scripted import ScriptedModel


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(benchmarks.__path__)])
def test_each_can_be_imported_and_says_what_it_is(name):
    assert import_module(f"benchmarks.{name}").__doc__


def test_the_korean_one_finds_an_answer_in_its_article(tmp_path, monkeypatch, capsys):
    asked = {"question": "새벽대교는 언제 개통되었나?", "answers": [{"text": "1907년"}]}
    part = {"context": "새벽대교는 1907년에 개통되었다.", "qas": [asked, asked]}
    (file := tmp_path / "set.json").write_text(
        json.dumps({"data": [{"title": "다리", "paragraphs": [part]}]})
    )
    monkeypatch.setattr(sys, "argv", ["korean", str(file)])
    korean.main()
    assert capsys.readouterr().out.startswith("100")


@pytest.mark.parametrize(("task", "chosen"), [("fact", "wikipedia"), ("file", "documents"), ("chat", "none")])
def test_a_look_at_the_users_files_is_not_counted_as_the_choice_of_tool(task, chosen):
    model = ScriptedModel(script={"understander": task, "chat": "Hello."})
    assert tool_choice.first_tool(load_agent(model, ["documents", "wikipedia"]), "Who wades?") == chosen
