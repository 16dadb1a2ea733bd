"""The benchmarks follow the code that they measure."""

import json
import pkgutil
from importlib import import_module

import pytest

import benchmarks
from benchmarks import tool_choice
from benchmarks.data import squad_set
from benchmarks.scoring import same_letters
from question_answering import load_agent
from tests.scripted import ScriptedModel


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(benchmarks.__path__)])
def test_each_can_be_imported_and_says_what_it_is(name):
    assert import_module(f"benchmarks.{name}").__doc__


def test_a_korean_set_is_read_and_scored_whatever_the_endings(tmp_path):
    asked = {"question": "새벽대교는 언제 개통되었나?", "answers": [{"text": "1907년"}]}
    part = {"context": "새벽대교는 1907년에 개통되었다.", "qas": [asked, asked]}
    (file := tmp_path / "set.json").write_text(
        json.dumps({"data": [{"title": "다리", "paragraphs": [part]}]})
    )
    corpus, (question, _) = squad_set(file)
    assert corpus == [{"title": "다리", "text": part["context"]}]
    assert [same_letters(given, question["answers"]) for given in ("1907년에", "1908년", None)] == [1, 0, 0]


@pytest.mark.parametrize(("task", "chosen"), [("fact", "wikipedia"), ("file", "documents"), ("chat", "none")])
def test_a_look_at_the_users_files_is_not_counted_as_the_choice_of_tool(task, chosen):
    model = ScriptedModel(script={"understander": task, "chat": "Hello."})
    assert tool_choice.first_tool(load_agent(model, ["documents", "wikipedia"]), "Who wades?") == chosen
