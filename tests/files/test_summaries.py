import os

import pytest

from benchmarks.pdf_writer import write_pdf
from tests.files.conftest import ask_agent

SEALS = "The harbour survey counted 41 seals near the pier."


def summarise(folder, message, writer=SEALS, **options):
    return ask_agent(message, task="summary", script={"writer": writer}, documents=[folder], **options)


@pytest.fixture
def files(folder):
    """From the oldest to the newest."""
    texts = {
        "seals.txt": SEALS,
        "herons.txt": "Herons wade in the shallows.",
        "counts.csv": "bird,n\nowl,3\njay,4",
    }
    for age, (name, text) in enumerate(texts.items(), 1):
        (folder / name).write_text(text)
        os.utime(folder / name, (age * 10**6, age * 10**6))


def test_a_summary_is_of_the_named_file_and_keeps_only_what_it_says(files, folder):
    result = summarise(folder, "Summarise the seals file", f"{SEALS} It also counted 900 whales.")
    assert (result["output"], result["status"]) == (f"{SEALS} [1]", "answered")
    assert [source["title"] for source in result["sources"]] == ["seals.txt"]


def test_with_no_file_named_the_newest_document_is_taken_and_the_user_is_told(files, folder):
    output = summarise(folder, "Summarise this", "Herons wade in the shallows.")["output"]
    assert output == "Herons wade in the shallows. [1]\n\nI took herons.txt to be the file that you mean."


def test_an_attached_file_is_taken_without_a_guess(files, folder):
    assert summarise(folder, "Summarise this", attached=[folder / "seals.txt"])["output"] == f"{SEALS} [1]"


def test_a_summary_is_written_from_the_whole_length_of_a_long_file(folder):
    line = "Section {} of the harbour survey counted {} seals near the pier, from two boats."
    pages = [
        [(20, 100 + 30 * n, line.format(page, 100 * page + n)) for n in range(8)] for page in range(1, 31)
    ]
    (folder / "seals.pdf").write_bytes(write_pdf(pages))

    def last_note(request):
        return "Section " + request.turns[-1].rpartition("Section ")[2].partition("\n")[0]

    result = summarise(folder, "Summarise this", last_note)
    assert int(result["sources"][0]["locator"].removeprefix("p. ")) > 24


def test_a_file_that_cannot_be_read_is_named_and_no_other_is_summed_up(files, folder):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4")
    result = summarise(folder, "Summarise broken.pdf")
    assert "broken.pdf was not read: it is damaged" in result["output"] and not result["sources"]


def test_with_no_files_the_user_is_told_to_add_some(folder):
    result = summarise(folder, "Summarise this")
    assert result["status"] == "not_found" and "no files to read" in result["output"]
