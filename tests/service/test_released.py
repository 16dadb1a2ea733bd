"""`released/` holds a data folder and an export that commit 1095646 wrote. They are never made again."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from question_answering.history.export import FORMATS, import_json, to_json
from question_answering.history.library import Library
from question_answering.history.records import LOCAL_OWNER
from question_answering.history.store import Store
from question_answering.settings import Settings

RELEASED = Path(__file__).with_name("released")
EXPORT = (RELEASED / "export.json").read_bytes()


@pytest.fixture
def old():
    shutil.copytree(RELEASED / "data", Settings().data_dir)
    with closing(Store(Settings())) as store:
        yield store


def in_the_form_of(then, now):
    """`now` without the keys that have been added since."""
    if isinstance(then, dict):
        return {key: in_the_form_of(value, now[key]) for key, value in then.items()}
    if isinstance(then, list):
        return [in_the_form_of(*pair) for pair in zip(then, now, strict=True)]
    return now


def assert_whole(store, conversation):
    turns, then = store.turns(LOCAL_OWNER, conversation.id), json.loads(EXPORT)
    assert in_the_form_of(then, json.loads(to_json(conversation, turns))) == then
    texts = [write(conversation, turns) for name, (write, _) in FORMATS.items() if name != "docx"]
    assert all("Māori language" in text for text in texts)


def test_its_export_imports_whole(store):
    assert_whole(store, import_json(store, LOCAL_OWNER, EXPORT))


def test_its_history_opens_whole(old):
    (conversation,) = old.conversations(LOCAL_OWNER)
    assert_whole(old, conversation)
    assert old.summary(LOCAL_OWNER, conversation.id).text == "They asked about a language."
    assert [other.title for other in old.conversations("api:ann")] == ["Hello"]


@pytest.mark.parametrize("words", ["maori", "Māori", "cafe", "pres 왜가리"])
def test_its_history_is_found_with_or_without_accents(old, words):
    assert [found.title for found in old.conversations(LOCAL_OWNER, words)] == ["Café notes"]


def test_its_uploads_are_all_searched_and_can_be_replaced(old):
    def searched():
        return {path.name: path.read_text("utf-8")[-3:].strip() for path in library.paths(LOCAL_OWNER)}

    library = Library(Settings(personal=True), old.database)
    assert searched() == {"메모.txt": "산다.", "sales.csv": "10", "sales (2).csv": "12"}
    library.add(LOCAL_OWNER, "sales.csv", b"month,total\nMay,12\n")
    assert searched() == {"메모.txt": "산다.", "sales.csv": "12"}
