import os
import sqlite3
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from question_answering.errors import InputError, QAError
from question_answering.events import AnswerText, PromptSent
from question_answering.history import schema
from question_answering.history.database import NotFound, StorageError
from question_answering.history.records import LOCAL_OWNER
from question_answering.history.store import Store
from question_answering.settings import Settings
from tests.service.helpers import ROOT, STEPS, result, say, traces


@pytest.mark.usefixtures("on_each_database")
class TestOnEachDatabase:
    def test_the_migrations_make_the_schema(self, store):
        with store.database.transaction() as connection:
            assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        scripts = ScriptDirectory(ROOT / "question_answering/history/migrations")
        assert scripts.get_current_head() == schema.REVISION

    def test_copies_may_start_at_once(self):
        with ThreadPoolExecutor() as pool:
            stores = list(pool.map(Store, [Settings()] * 4))
        say(stores[0], "a", "Shared?")
        for store in stores:
            with closing(store):
                assert len(store.conversations("a")) == 1

    def test_a_conversation_reopens_with_its_steps(self, store):
        chat = say(store, "a", "Where does the Danube end?")
        say(store, "a", "And begin?", chat)
        with closing(Store(Settings())) as reopened:
            first, second = reopened.turns("a", chat)
            assert reopened.turns("a", chat, last=1) == [second]
        assert (first.state, first.events, first.result) == ("finished", STEPS, result())
        assert second.question == "And begin?"

    def test_visitors_have_quotas_that_deleting_frees(self):
        long = result("word " * 70_000)  # saved twice, once for searching
        with closing(Store(Settings(history_quota_mb=1, total_history_quota_mb=1))) as store:
            chat = say(store, "a", "One", answer=long)
            saved = store.conversation("a", chat), store.turns("a", chat)
            with pytest.raises(InputError, match="Your 1 MB"):
                store.add("a", *saved)
            with pytest.raises(InputError, match="no room"):
                store.add("b", *saved)
            assert len(store.conversations("a") + store.conversations("b")) == 1
            say(store, "a", "Two", answer=long)
            with pytest.raises(InputError, match="Your 1 MB"):
                say(store, "a", "Three")
            assert all(say(store, LOCAL_OWNER, "Mine", answer=long) for _ in range(3))
            store.delete("a", chat)
            assert say(store, "a", "Three")

    def test_search_and_rename(self, store):
        seoul = say(store, "a", "서울의 인구는?")
        ecole = say(store, "a", "ÉCOLE at 100%", answer=result("A school."))

        def found(words):
            return [conversation.id for conversation in store.conversations("a", words)]

        assert found("") == [ecole, seoul]
        assert found(unicodedata.normalize("NFD", "서울")) == found("black SEA") == [seoul]
        assert found("école") == found("ecole") == found("%") == [ecole]
        assert found("_") == found("서울 school") == found("'; --") == []
        store.rename("a", seoul, "  My\nCapital ")
        assert found("capital") == [seoul]
        assert store.conversation("a", seoul).title == "My Capital"
        with pytest.raises(InputError, match="empty"):
            store.rename("a", seoul, " ")

    def test_nothing_reaches_another_owner(self, store):
        chat = say(store, "a", "The code word is heron")
        for attempt in (store.turns, store.delete, store.summary, store.ask_to_stop):
            with pytest.raises(NotFound):
                attempt("b", chat)
        for attempt in (store.rename, store.start_turn):
            with pytest.raises(NotFound):
                attempt("b", chat, "mine")
        assert store.conversations("b", "heron") == list(store.exchanges("b", chat)) == []
        store.forget("b")
        assert len(store.turns("a", chat)) == 1

    def test_text_that_a_database_cannot_hold_is_still_saved(self, store):
        chat, turn_id = store.start_turn("a", None, "a\0b\ud83d")
        store.add_event(turn_id, AnswerText("c\0d\ud83d"))
        assert store.turn("a", chat, turn_id).output.startswith("c\0d\ufffd")
        store.end_turn(turn_id, "q", result("c\0d\ud83d"))
        turn = store.turn("a", chat, turn_id)
        assert (turn.question, turn.output) == ("a\ufffdb\ufffd", "c\0d\ufffd")

    def test_a_turn_is_interrupted_only_while_its_lease_has_lapsed(self, store):
        chat, turn_id = store.start_turn("a", None, "Still there?")
        with closing(Store(Settings())) as other:
            assert other.turn("a", chat, turn_id).state == "running"
            store.database.change(schema.turns.update().values(heartbeat=schema.turns.c.heartbeat - 60))
            assert other.turn("a", chat, turn_id).state == "interrupted"
            assert store.keep_alive([turn_id]) == set()
            assert other.turn("a", chat, turn_id).state == "running"

    def test_a_deleted_turn_cannot_write_into_a_new_one(self, store):
        chat, turn_id = store.start_turn("a", None, "Mine")
        store.delete("a", chat)
        assert store.start_turn("b", None, "Theirs")[1] != turn_id
        with pytest.raises(NotFound):
            store.add_event(turn_id, STEPS[0])


def test_prompts_are_never_saved(store):
    _, turn_id = store.start_turn("a", None, "Hi")
    store.add_event(turn_id, PromptSent("chat", "heron", "heron"))
    assert traces(Settings().data_dir, "heron") == []


@pytest.mark.parametrize("forgetting", [False, True])
def test_deleting_leaves_no_trace(store, forgetting):
    secret = kept = None
    for number in range(40):
        secret = say(store, "a", "heron", secret, result("heron " * number * 20))
        kept = say(store, "b", "stork", kept)
    assert traces(Settings().data_dir, "heron")
    store.forget("a") if forgetting else store.delete("a", secret)
    assert traces(Settings().data_dir, "heron") == []
    assert len(store.turns("b", kept)) == 40


def test_many_owners_may_write_and_delete_at_once(store):
    def come_and_go(owner):
        for _ in range(5):
            store.delete(owner, say(store, owner, "heron"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(come_and_go, "abcdefgh"))
    assert traces(Settings().data_dir, "heron") == []


def test_a_full_disk_is_named_and_loses_nothing(store):
    chat = say(store, "a", "Kept")
    store.database.change(sa.text("PRAGMA max_page_count=1"))  # SQLite then fails as on a full disk
    with pytest.raises(StorageError, match=r"disk is full.*Free some disk space"):
        say(store, "a", "x" * 100_000, chat)
    assert [turn.question for turn in store.turns("a", chat)] == ["Kept"]


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    folder = tmp_path / "locked"
    folder.touch() if os.geteuid() == 0 else folder.mkdir(0o500)  # root writes to any real folder
    with pytest.raises(StorageError, match="QA_DATA_DIR"):
        Store(Settings(data_dir=folder / "data"))


def test_a_damaged_or_newer_history_is_left_alone(tmp_path):
    file = tmp_path / "history.sqlite3"
    file.write_bytes(b"not a database" * 99)
    with pytest.raises(StorageError, match=r"Move history\.sqlite3"):
        Store(Settings(data_dir=tmp_path))
    assert file.read_bytes() == b"not a database" * 99
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    with pytest.raises(StorageError, match="newer version"):
        Store(Settings(database_url=f"sqlite:///{tmp_path}/newer"))


@pytest.mark.parametrize(
    "url", ["heron", "mysql://u:heron@h/d", "sqlite://", "postgresql://u:heron@/d?host={}"]
)
def test_a_bad_database_address_is_named_without_its_password(url, tmp_path):
    with pytest.raises(QAError, match="QA_DATABASE_URL") as raised:
        Store(Settings(database_url=url.format(tmp_path)))
    assert "heron" not in str(raised.value)
