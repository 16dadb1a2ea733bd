import os
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from question_answering.errors import InputError, Unreadable
from question_answering.files import readers
from question_answering.history import schema
from question_answering.history.database import NotFound
from question_answering.history.records import LOCAL_OWNER
from tests.service.helpers import traces

MOST_OF_A_MB = b"word " * 150_000
PAPER = b"""<html><head><meta name="citation_title" content="On Herons">
<meta name="citation_author" content="Kim, Mina"><meta name="citation_doi" content="10.1000/heron">
<meta name="citation_publication_date" content="2021/03/04"></head><body><p>Herons wade.</p></body></html>"""


def test_a_paper_keeps_its_details_and_its_owner(on_each_database, new_runner):
    library = new_runner().library
    file = library.add("a", "paper.html", PAPER)
    assert (file.title, len(file.authors), file.year, file.doi) == ("On Herons", 1, "2021", "10.1000/heron")
    assert library.files("b") == library.paths("b") == []
    with pytest.raises(NotFound):
        library.delete("b", file.id)
    assert new_runner().library.files("a") == [file]


def test_names_stay_in_the_folder_and_overwrite_nothing(new_runner):
    library = new_runner().library
    for name, content in [("../../메모.txt", b"one"), ("메모.txt", b"one"), ("C:\\x\\메모.txt", b"two")]:
        library.add("../a", unicodedata.normalize("NFD", name), content)
    paths = library.paths("../a")
    assert [(path.name, path.read_text()) for path in paths] == [("메모.txt", "two")]
    assert [file.name for file in library.files("../a")] == ["메모 (v1).txt", "메모.txt"]
    assert all(path.resolve().is_relative_to(library.folder("../a")) for path in paths)
    assert library.add("a", "가" * 300 + ".txt", b"long").name.endswith("가.txt")


def test_the_last_upload_of_a_name_is_searched_and_the_earlier_one_is_kept(on_each_database, new_runner):
    def searched():
        return [path.read_bytes() for path in library.paths("a")]

    library = new_runner().library
    library.add("a", "sales.txt", b"wrong")
    library.add("a", "sales.txt", b"right")
    assert searched() == [b"right"] and [file.replaced for file in library.files("a")] == [True, False]
    again = library.add("a", "sales.txt", b"wrong")
    assert searched() == [b"wrong"] and len(library.files("a")) == 2
    library.delete("a", again.id)
    assert searched() == [b"right"] and [file.name for file in library.files("a")] == ["sales.txt"]


@pytest.mark.parametrize("shared_disk", [True, False])
def test_two_servers_may_receive_the_same_file_at_once(new_runner, monkeypatch, tmp_path, shared_disk):
    both_reading, describe = threading.Barrier(2, timeout=0.5), readers.describe

    def meeting(path):
        with suppress(threading.BrokenBarrierError):  # the other is waiting for its turn
            both_reading.wait()
        return describe(path)

    monkeypatch.setattr(readers, "describe", meeting)
    apart = [{"data_dir": tmp_path / name, "database_url": f"sqlite:///{tmp_path}/db"} for name in "xy"]
    libraries = [new_runner(**({} if shared_disk else settings)).library for settings in apart]
    with ThreadPoolExecutor(2) as pool:
        one, two = pool.map(lambda library: library.add("a", "notes.txt", b"heron"), libraries)
    assert one == two and [library.paths("a")[0].read_bytes() for library in libraries] == [b"heron"] * 2


def test_uploading_a_file_again_brings_back_a_lost_copy(new_runner):
    library = new_runner().library
    file = library.add("a", "paper.html", PAPER)
    library.paths("a")[0].unlink()
    assert library.add("a", "paper.html", PAPER) == file
    assert [path.read_bytes() for path in library.paths("a")] == [PAPER]


def test_a_file_that_cannot_be_used_is_refused_and_not_kept(new_runner):
    runner = new_runner(max_file_mb=1)
    with pytest.raises(Unreadable, match=r"heron\.pdf"):
        runner.library.add("a", "heron.pdf", b"%PDF-1.4 damaged")
    with pytest.raises(InputError, match="larger than 1 MB"):
        runner.library.add("a", "heron.txt", MOST_OF_A_MB * 2)
    with pytest.raises(InputError, match="empty"):
        runner.library.add("a", "heron.txt", b"")
    assert traces(runner.settings.data_dir, "heron") == []


def test_visitors_have_quotas_that_expiry_frees(on_each_database, new_runner):
    runner = new_runner(upload_quota_mb=1, total_upload_quota_mb=1)
    library = runner.library
    library.add("a", "one.txt", MOST_OF_A_MB)
    with pytest.raises(InputError, match="your 1 MB"):
        library.add("a", "two.txt", MOST_OF_A_MB)
    with pytest.raises(InputError, match="no room"):
        library.add("b", "two.txt", MOST_OF_A_MB)
    (path,) = library.paths("a")
    os.utime(path.parent, (0, 0))
    runner.store.database.change(schema.files.update().values(expires=datetime.now(UTC)))
    assert library.files("a") == []
    library.add("b", "two.txt", MOST_OF_A_MB)
    library.tidy()
    assert not path.exists() and len(library.paths("b")) == 1


def test_one_persons_files_have_no_quota_or_expiry(new_runner):
    library = new_runner(personal=True, upload_quota_mb=1).library
    assert library.add("a", "one.txt", MOST_OF_A_MB * 2).expires is None


def test_one_persons_files_outlast_a_start_on_another_database(new_runner, tmp_path):
    library = new_runner(personal=True).library
    library.add(LOCAL_OWNER, "notes.txt", b"heron")
    (path,) = library.paths(LOCAL_OWNER)
    os.utime(path.parent, (0, 0))
    new_runner(database_url=f"sqlite:///{tmp_path}/other").library.tidy()
    assert path.read_bytes() == b"heron"


def test_copies_with_their_own_disks_share_files_and_deletions(on_postgres, new_runner, tmp_path):
    one, two = (new_runner(data_dir=tmp_path / name).library for name in ("one", "two"))
    file = one.add("a", "notes.txt", b"heron")
    (copy,) = two.paths("a")
    assert copy.is_relative_to(tmp_path / "two") and copy.read_bytes() == b"heron"
    one.delete("a", file.id)
    assert two.paths("a") == []
    os.utime(copy.parent, (0, 0))
    two.tidy()
    assert traces(tmp_path, "heron") == []
