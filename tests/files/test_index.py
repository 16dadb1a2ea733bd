import gc
import sqlite3
import subprocess
import sys
import threading
import unicodedata
import weakref
from contextlib import closing

import pytest

from question_answering.errors import Stopped, ToolError
from question_answering.files.folders import CHUNK_CHARS, chunks, list_files
from question_answering.files.index import Index, forget
from question_answering.request import Task
from tests.files.conftest import ask_agent, asking_in


def titles(findings):
    return list(dict.fromkeys(source.title for source in findings.sources))


def test_sources_are_private_and_show_no_path(folder, look):
    (folder / unicodedata.normalize("NFD", "회의록.txt")).write_text(
        "다음 회의는 부산에서 열립니다.", "utf-8"
    )
    (source,) = look("부산 회의").sources
    assert (source.title, source.url, source.private) == ("회의록.txt", "", True)


def test_only_what_changed_is_read_again(folder, tmp_path):
    for name in "abc":
        (folder / f"{name}.txt").write_text(f"About {name}pple.")
    index, read = Index(tmp_path / "index"), []
    index.update([folder])
    (folder / "b.txt").write_text("About quinces.")
    (folder / "c.txt").unlink()
    files = index.update([folder], on_progress=lambda name, fraction: read.append(name))
    assert read == ["b.txt"]
    assert [source.text for source in index.search("bpple cpple quince", files, 5)] == ["About quinces."]


def test_a_search_sees_only_its_own_files(folder, look):
    for name in ("ana", "ana2"):
        (folder / name).mkdir()
        (folder / name / f"{name}.txt").write_text(f"The code word of {name} is heron.")
    assert len(look("code word").sources) == 2
    assert titles(look("code word", documents=[folder / "ana"])) == ["ana.txt"]
    assert not look("code word", documents=[])


@pytest.mark.parametrize("told", [True, False])
def test_a_deleted_file_leaves_no_trace(folder, tmp_path, told):
    index = Index(tmp_path / "index")
    (folder / "kept.txt").write_text("Herons fish.")
    (secret := folder / "qwzx.txt").write_text("The xylograph is hidden.\n" * 900)
    index.update([folder])
    assert b"xylograph" in index.file.read_bytes()
    if told:
        forget(tmp_path / "index", secret)
    else:
        secret.unlink()
        index.update([folder])
    left = b"".join(file.read_bytes() for file in (tmp_path / "index").iterdir())
    assert b"ylograph" not in left
    assert b"qwzx" not in left
    assert b"Herons" in left


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:6000]])
def test_a_damaged_index_is_rebuilt_quietly(folder, look, tmp_path, damage):
    (folder / "a.txt").write_text("Herons fish.")
    look("heron", index_dir=tmp_path / "index")
    file = Index(tmp_path / "index").file
    file.write_bytes(damage(file.read_bytes()))
    found = look("heron", index_dir=tmp_path / "index")
    assert (titles(found), found.notes) == (["a.txt"], ())


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE files SET path = NULL",
        "UPDATE files SET name = 'b.txt'",
        "UPDATE chunks SET text = 'Herons weigh 7 kg.'",
        "UPDATE chunks SET locator = 'p. 9'",
        "DELETE FROM chunks",
        "DELETE FROM words",
        "ALTER TABLE chunks DROP COLUMN checksum; PRAGMA user_version = 0",  # an earlier layout
    ],
)
def test_a_change_that_sqlite_cannot_see_counts_as_damage(folder, look, tmp_path, change):
    (folder / "a.txt").write_text("Herons weigh 2 kg.")
    look("heron", index_dir=tmp_path / "index")
    with closing(sqlite3.connect(Index(tmp_path / "index").file)) as db, db:
        db.executescript(change)
    (source,) = look("heron", index_dir=tmp_path / "index").sources
    assert (source.title, source.locator, source.text) == ("a.txt", "", "Herons weigh 2 kg.")


def test_two_processes_share_an_index(folder, tmp_path):
    for number in range(200):
        (folder / f"{number}.txt").write_text(f"Heron number {number}.")
    code = (
        "import sys, pathlib; from question_answering.files.index import Index;"
        "index, folder = map(pathlib.Path, sys.argv[1:]); assert len(Index(index).update([folder])) == 200"
    )
    workers = [subprocess.Popen([sys.executable, "-c", code, tmp_path / "index", folder]) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    index = Index(tmp_path / "index")
    assert len(index.search("heron", index.update([folder]), 999)) == 200


def test_indexing_shows_progress_and_obeys_stop(folder, look):
    for name in "abc":
        (folder / f"{name}.txt").write_text("Herons fish.")
    stop, events = threading.Event(), []
    with pytest.raises(Stopped):
        look("heron", stop=stop, emit=lambda event: (events.append(event), stop.set()))
    assert [(event.text, event.fraction) for event in events] == [("Indexing a.txt", 0)]
    assert len(look("heron").sources) == 3


def test_a_bare_name_finds_its_file_first(folder, look):
    for number in range(30):
        (folder / f"note {number}.txt").write_text("Ana Roig met Ana Roig's friends.")
    (folder / "Ana_Roig.txt").write_text("She was born in Girona.")
    (folder / "Roig.txt").write_text("A surname.")
    assert titles(look("Ana Roig"))[0] == "Ana_Roig.txt"


def test_bad_files_are_named_and_the_others_work(folder, look):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (folder / "~$lock.docx").write_bytes(b"lock")
    (folder / "a.txt").write_text("Herons fish.")
    found = look('heron" OR (NEAR* -')
    assert titles(found) == ["a.txt"]
    assert found.notes == ("broken.pdf was not read: it is damaged. Save or download it again.",)


def test_a_missing_folder_is_an_error_without_its_path(folder, look):
    with pytest.raises(ToolError, match=r"called nowhere\.$"):
        look("heron", documents=[folder / "nowhere"])


def test_chunks_lose_nothing_and_keep_their_heading():
    body = " ".join(f"Sentence {number} is here." for number in range(900))
    pieces = list(chunks(f"## Birds\n{body}"))
    assert all(piece.startswith("## Birds\n") and len(piece) < 2 * CHUNK_CHARS for piece in pieces)
    assert " ".join(piece.removeprefix("## Birds\n") for piece in pieces) == body


def test_having_no_files_is_said_only_to_someone_who_asks_about_them(look):
    assert look("Who wrote Emma?", task=Task.FACT).notes == ()
    assert "no files" in look("What does my contract say?").notes[0]


def test_nothing_of_a_finished_run_is_kept(folder, look):
    (folder / "a.txt").write_text("Herons fish.")
    stop = threading.Event()
    look("heron", stop=stop)
    stop = weakref.ref(stop)
    gc.collect()
    assert stop() is None


def test_a_file_that_was_locked_is_tried_again(folder, look, monkeypatch):
    def locked(path):
        raise PermissionError(13, "Permission denied")

    (folder / "a.txt").write_text("Herons fish.")
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.read_bytes", locked)
        assert "cannot be opened" in look("heron").notes[0]
    assert titles(look("heron")) == ["a.txt"]


def test_too_many_documents_are_refused_before_any_is_read(folder, look, monkeypatch):
    monkeypatch.setattr("question_answering.files.folders.MAX_FILES", 2)
    for name in "abc":
        (folder / f"{name}.txt").write_text("Herons fish.")
    with pytest.raises(ToolError, match="more than 2 documents"):
        look("heron", emit=pytest.fail)


def test_files_of_one_name_are_told_apart_by_folder(folder, tmp_path):
    names = [
        "files/2023/rent/a.txt",
        "files/2024/rent/a.txt",
        "files/2024/b.txt",
        "3f9c/b.txt",
        "files/c.txt",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"Herons of {name}.")
    index = Index(tmp_path / "index")
    files = index.update([folder, tmp_path / "3f9c/b.txt"])
    shown = ["2023/rent/a.txt", "2024/rent/a.txt", "2024/b.txt", "b.txt", "c.txt"]
    found = {source.text: source.title for source in index.search("heron", files, 9)}
    assert [found[f"Herons of {name}."] for name in names] == shown
    assert [index.contents(file)[0].title for file in files] == [file.name for file in files]
    assert [file.name for file in index.update([folder / "2023"])] == ["a.txt"]


def test_the_user_can_overrule_a_guessed_encoding(folder, tmp_path, monkeypatch):
    def read():
        files = index.update([folder])
        return [(file.problem, *(source.text for source in index.contents(file))) for file in files]

    index = Index(tmp_path / "index")
    (folder / "a.txt").write_bytes("Łódź".encode("cp1250"))
    (folder / "b.txt").write_bytes("Łódź".encode())
    assert read()[0][0].startswith("a.txt: it was read as CP")
    monkeypatch.setenv("QA_ENCODING", "polish")
    assert "QA_ENCODING is not the name of an encoding" in read()[0][0]
    monkeypatch.setenv("QA_ENCODING", "cp1250")
    assert read() == [("", "Łódź")] * 2
    monkeypatch.setenv("QA_ENCODING", "cp1252")
    assert read() == [("", "£ódŸ"), ("", "Łódź")]


def test_notes_are_in_the_language_of_the_request(folder, tmp_path):
    (folder / "a.txt").write_bytes("이름,나이,도시".encode("cp949"))
    (folder / "b.txt").write_text(" ")
    with asking_in("ko"):
        guessed, empty = Index(tmp_path / "index").update([folder])
    assert guessed.problem.startswith("a.txt: CP949 인코딩으로 읽었습니다.")
    assert empty.problem == "b.txt: 빈 파일입니다."


def test_an_album_in_a_folder_is_passed_over(folder, monkeypatch):
    monkeypatch.setattr("question_answering.files.folders.MAX_PICTURES", 2)
    for name in ("a.jpg", "b.PNG", "c.txt"):
        (folder / name).touch()
    assert len(list_files([folder])) == 3
    (folder / "d.jpg").touch()
    assert list(list_files([folder, folder / "d.jpg"])) == [str(folder / "c.txt"), str(folder / "d.jpg")]


def test_an_encoding_can_be_named_in_the_conversation(folder, look):
    (folder / "a.txt").write_bytes("Łódź has herons.".encode("cp1250"))
    assert look("herons").sources[0].text != "Łódź has herons."
    found = look("herons, read as Windows-1250")
    assert found.sources[0].text == "Łódź has herons." and "read as CP1250" in found.notes[0]
    earlier = [("human", "it is in cp1250"), ("ai", "It was read as CP1252.")]
    result = ask_agent("Which city has herons?", "Łódź", task="file", history=earlier, documents=[folder])
    assert "Łódź" in result["output"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("冷藏区的温度保持在四度。", "gbk"), ("Склад открывается в восемь утра.", "cp1251")],
)
def test_a_foreign_encoding_is_taken_where_the_evidence_is_plain(folder, look, text, encoding):
    (folder / "a.txt").write_bytes(text.encode(encoding))
    assert look("What does it say?").sources[0].text == text
