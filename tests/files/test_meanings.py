"""Search by meaning, with the real embedder."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from question_answering.evidence.ranking import Evidence
from question_answering.files import meanings
from question_answering.files.index import Index, forget
from question_answering.request import Request, Task
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.documents import build, by_meaning

PETS = "Tenants may not keep dogs or cats in the flat."
WATER = "수도 요금은 집주인이 부담한다."


def finish_embedding():
    for thread in threading.enumerate():
        if thread.name == meanings.THREAD_NAME:
            thread.join()


@pytest.fixture
def index(folder, tmp_path):
    for number in range(6):
        (folder / f"memo {number}.txt").write_text(f"Meeting {number} is allowed to last an hour.")
    (folder / "a.md").write_text(f"The bins are emptied on Monday.\n\n# Rules\n\n{PETS}")
    (folder / "b.txt").write_text(WATER)
    yield Index(tmp_path / "index")
    finish_embedding()


@pytest.fixture
def search(judges, folder, index):
    def search(question, check=lambda found: None):
        options = Options(documents=[folder], index_dir=index.file.parent)
        with running(Run(question, options, judges=judges, request=Request(question, Task.FILE, question))):
            found = build(Settings())[0].invoke(question)
            check(found)
            return found

    return search


def embedded(index):
    with closing(sqlite3.connect(index.file)) as db:
        return db.execute("SELECT COUNT(*) FROM meanings").fetchone()[0]


@pytest.mark.parametrize(
    ("question", "text"),
    [("pets policy?", PETS), ("반려동물 키워도 돼?", PETS), ("who pays for water", WATER)],
)
def test_a_passage_that_shares_no_word_is_found(search, question, text):
    assert text in search(question).sources[0].nearest[0]


def test_the_ranker_reads_what_was_found_by_meaning(search, folder):
    (folder / "long.md").write_text(
        "".join(f"# Part {n}\n\nSmoking is not allowed in room {n}.\n\n" for n in range(60))
    )

    def check(found):
        evidence = Evidence()
        evidence.add(found.sources)
        assert PETS in [entry.excerpt.text for entry in evidence.rank("are pet animals allowed")]

    search("are pet animals allowed", check)


def test_a_question_that_words_answer_does_not_wait_and_the_rest_follows(search, index):
    def check(found):
        assert found.sources[0].title == "a.md" and embedded(index) == 0

    search("When are the bins emptied?", check)
    finish_embedding()
    assert embedded(index) == 8


def test_the_user_is_told_while_only_part_can_be_searched_by_meaning(search, monkeypatch):
    monkeypatch.setattr(by_meaning, "CATCH_UP_SECONDS", 0)
    assert search("pets policy?").notes == ("So far, 0% of the text can be searched by meaning.",)


def test_vectors_go_with_their_file_even_if_it_goes_while_they_are_made(judges, folder, index):
    files = index.update([folder])

    def go_on(done):
        forget(index.file.parent, folder / "a.md")
        return True

    meanings.embed_rest(index, files, judges.embedder(), go_on)
    assert embedded(index) == 7
    forget(index.file.parent, folder / "b.txt")
    assert embedded(index) == 6


def test_a_deleted_index_is_not_brought_back(search, index):
    search("When are the bins emptied?", lambda found: shutil.rmtree(index.file.parent))
    finish_embedding()
    assert not index.file.parent.exists()
