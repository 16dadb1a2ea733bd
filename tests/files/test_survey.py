"""The same questions of each file, as a table."""

import sys
import threading
import time

import pytest

from benchmarks.pdf_writer import write_pdf
from question_answering.errors import ModelError
from question_answering.events import Progress
from tests.files.conftest import ask_agent
from tests.scripted import if_quoted, reads

DATASET, QUALITY = "Which dataset is used?", "How is quality measured?"


def reader(request):
    wanted = ["word accuracy"] if QUALITY in request.turns[-1] else ["Tides, Swell and Foam", "Reef-2"]
    return if_quoted(*wanted, reply=reads)(request)


def survey(folder, *questions, message="Compare them all", script=None, **options):
    script = {"surveyor": "\n".join(questions), "reader": reader} | (script or {})
    return ask_agent(message, task="survey", script=script, documents=[folder], **options)


@pytest.fixture
def papers(folder):
    texts = {
        "a": ["Waves are hard to forecast.", "We use the Tides, Swell and Foam datasets."],
        "b": ["We use the Reef-2 dataset.", "Quality is measured by word accuracy."],
        "c": ["This essay has no experiments.", "It ends here."],
    }
    for name, pages in texts.items():
        content = [[(40, 100 + 30 * n, line) for n, line in enumerate(page.split("\n"))] for page in pages]
        (folder / f"paper-{name}.pdf").write_bytes(write_pdf(content))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4")


def test_every_file_gets_a_row_with_pages_and_no_guess(papers, folder):
    events = []
    result = survey(folder, DATASET, QUALITY, on_event=events.append)
    assert result["output"].startswith(f"| File | {DATASET} | {QUALITY} |")
    assert result["output"].split("\n")[2:6] == [
        "| broken.pdf | not read | not read |",
        "| paper-a.pdf | Tides, Swell and Foam (p. 2) [1] | not found |",
        "| paper-b.pdf | Reef-2 (p. 1) [2] | word accuracy (p. 2) [3] |",
        "| paper-c.pdf | not found | not found |",
    ]
    assert "Read 3 of 4 file(s)." in result["output"]
    assert "broken.pdf was not read: it is damaged" in result["output"]
    assert result["sources"][0]["quote"] == "We use the Tides, Swell and Foam datasets."
    shown = [event.text for event in events if isinstance(event, Progress)]
    assert shown[-4].startswith("Reading 3 file(s): about")
    assert "Reef-2" in shown[-2]


def test_a_bibliography_fills_no_cell(papers, folder):
    works = [
        (40, 100 + 30 * n, f"[{n}] A. Roig. We use the Reef-2 dataset. Ibis 1-9, 201{n}.") for n in (1, 2)
    ]
    (folder / "paper-c.pdf").write_bytes(write_pdf([[(40, 100, "This essay has no experiments.")], works]))
    assert "| paper-c.pdf | not found |" in survey(folder, DATASET)["output"]


def test_a_value_that_the_file_lacks_is_not_filled_in(papers, folder):
    result = survey(folder, DATASET, script={"reader": reads("Reef-2", "We use the Reef-2 dataset.")})
    assert result["output"].count("Reef-2") == 1 and "| paper-a.pdf | not found |" in result["output"]


def test_named_files_get_the_only_rows(papers, folder):
    output = survey(folder, DATASET, message="Compare paper-a.pdf with paper-b.pdf")["output"]
    assert [line.split()[1] for line in output.split("\n")[2:4]] == ["paper-a.pdf", "paper-b.pdf"]
    assert "Read 2 of 2 file(s)." in output


def test_a_word_of_the_request_does_not_narrow_it_to_a_file_of_that_name(papers, folder):
    (folder / "report.txt").write_text("Herons fish.")
    assert "Read 4 of 5" in survey(folder, DATASET, message="The dataset of each report")["output"]


def test_a_korean_request_gets_one_korean_table(papers, folder):
    output = survey(folder, "데이터셋은 무엇인가?", message="논문마다 사용한 데이터셋 알려줘")["output"]
    assert output.count("| paper-c.pdf | 찾지 못함 |") == 1
    assert "| 파일 | 데이터셋은 무엇인가? |" in output


def test_stop_keeps_the_finished_rows(papers, folder):
    stop = threading.Event()

    def on_event(event):
        if isinstance(event, Progress) and event.text.startswith("1 of 3"):
            stop.set()

    result = survey(folder, DATASET, on_event=on_event, stop=stop)
    assert result["status"] == "cut_short"
    assert "Tides, Swell and Foam (p. 2) [1]" in result["output"]
    assert "Not reached: paper-b.pdf, paper-c.pdf." in result["output"]


def test_a_model_that_dies_keeps_the_finished_rows(papers, folder):
    def dying(request):
        if "Reef-2" in request.turns[-1]:
            raise ModelError("The model server is down.")
        return reader(request)

    output = survey(folder, DATASET, script={"reader": dying})["output"]
    assert "Tides, Swell and Foam (p. 2) [1]" in output and "The model server is down." in output


def test_a_long_job_may_outlast_the_time_budget(papers, folder):
    def slowly(request):
        time.sleep(0.7)
        return reads("unknown")

    result = survey(folder, DATASET, script={"reader": slowly}, max_seconds=1.4)
    assert result["status"] == "answered"
    assert "Read 3 of 4" in result["output"]


def test_a_files_text_cannot_pass_for_a_citation_or_a_cell(folder):
    for name in ("a-b [9].txt", "c.txt"):
        (folder / name).write_text("The main limitation is cost | time [7] or so we think.")
    script = {"reader": if_quoted("cost | time", reply=reads)}
    result = survey(folder, "What is the main limitation?", script=script)
    assert "| a-b (9).txt | cost \\| time [1] |" in result["output"] and len(result["sources"]) == 2


def test_more_columns_than_the_limit_are_refused_and_not_dropped(papers, folder):
    result = survey(folder, *(f"What is thing {n}?" for n in range(7)))
    assert "at most 6 things" in result["output"] and not result["sources"]


def test_more_files_than_the_limit_are_refused(papers, folder, monkeypatch):
    monkeypatch.setattr(sys.modules["question_answering.tools.documents.survey"], "MAX_FILES", 2)
    result = survey(folder, DATASET)
    assert "That is 3 files, and 2 is the most" in result["output"] and not result["sources"]
