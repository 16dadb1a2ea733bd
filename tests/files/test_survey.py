import threading
import time

import pytest

from benchmarks.pdf_writer import write_pdf
from question_answering.events import Progress
from tests.files.conftest import ask_agent, picks

EXTRACTS = {"extractor": picks("Tides", "Reef-2", "word accuracy")}


@pytest.fixture
def papers(folder):
    texts = {
        "a": ["Waves are hard to forecast.", "We train on the Tides, Swell and Foam datasets."],
        "b": ["We use the Reef-2 dataset.", "Quality is measured by word accuracy."],
        "c": ["This essay has no experiments.", "References\nLi. The Tides dataset. 2020."],
    }
    for name, pages in texts.items():
        content = [[(40, 100 + 30 * n, line) for n, line in enumerate(page.split("\n"))] for page in pages]
        (folder / f"paper-{name}.pdf").write_bytes(write_pdf(content))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4")


def test_every_file_gets_a_row_with_pages_and_no_guess(papers, folder):
    events = []
    result = ask_agent(
        "Which dataset and metric does each paper use?",
        script=EXTRACTS,
        on_event=events.append,
        documents=[folder],
    )
    assert result["output"].split("\n")[2:6] == [
        "| broken.pdf | not read | not read |",
        "| paper-a.pdf | Tides, Swell and Foam (p. 2) [1] | not found |",
        "| paper-b.pdf | Reef-2 (p. 1) [2] | word accuracy (p. 2) [3] |",
        "| paper-c.pdf | not found | not found |",
    ]
    assert "Read 3 of 4 file(s)." in result["output"]
    assert "broken.pdf was not read: it is damaged" in result["output"]
    assert result["sources"][0]["quote"] == "We train on the Tides, Swell and Foam datasets."
    shown = [event.text for event in events if isinstance(event, Progress)]
    assert shown[-4].startswith("Reading 3 file(s): about")
    assert "Reef-2" in shown[-2]


def test_a_korean_request_gets_one_korean_table(papers, folder):
    script = EXTRACTS | {"translator": "Which dataset does each paper use?"}
    output = ask_agent("논문마다 사용한 데이터셋 알려줘", script=script, documents=[folder])["output"]
    assert output.count("| paper-c.pdf | 찾지 못함 |") == 1
    assert "| 파일 | 데이터셋 |" in output


def test_stop_keeps_the_finished_rows(papers, folder):
    stop = threading.Event()

    def on_event(event):
        if isinstance(event, Progress) and event.text.startswith("1 of 3"):
            stop.set()

    result = ask_agent(
        "dataset of each paper", script=EXTRACTS, on_event=on_event, documents=[folder], stop=stop
    )
    assert result["status"] == "cut_short"
    assert "Tides, Swell and Foam (p. 2) [1]" in result["output"]
    assert "Not reached: paper-b.pdf, paper-c.pdf." in result["output"]


def test_a_long_job_may_outlast_the_time_budget(papers, folder):
    def slowly(request):
        time.sleep(0.7)
        return "unknown"

    result = ask_agent(
        "dataset of each paper", script={"extractor": slowly}, documents=[folder], max_seconds=1.4
    )
    assert result["status"] == "answered"
    assert "Read 3 of 4" in result["output"]


def test_a_summary_quotes_the_whole_length_of_a_file(folder, look):
    pages = [
        [(40, 100 + 30 * n, f"The harbour survey counted {p}{n} seals near the pier.") for n in range(3)]
        for p in range(1, 8)
    ]
    (folder / "seals.pdf").write_bytes(write_pdf(pages))
    (folder / "other.txt").write_text("Nothing here is about those animals at all.")
    found = look("Summarise the seals file")
    assert [source.locator for source in found.sources] == [f"p. {page}" for page in range(1, 8)]
    assert all(f"- {source.text} ({source.locator})" in found.report for source in found.sources)
    assert "newest file" in look("summarise this").report


@pytest.mark.parametrize(
    "question", ["Summarise the findings on waves", "What do my papers say about waves?"]
)
def test_a_question_on_a_topic_is_a_search(papers, look, question):
    found = look(question)
    assert (found.report, found.sources[0].title) == (None, "paper-a.pdf")


def test_a_files_text_cannot_pass_for_a_citation_or_a_cell(folder, look):
    (folder / "a-b [9].txt").write_text("The main limitation is cost [7] | or so we think.")
    report = look("limitations of each file").report
    assert "| a-b (9).txt | The main limitation is cost (7) \\| or so we think. [1] |" in report


def test_more_columns_than_the_limit_are_refused_and_not_dropped(folder, look):
    (folder / "a.txt").write_text("Herons fish.")
    found = look("For each file: author, year, method, metric, data, result and weakness")
    assert "7 things" in found.report and not found.sources


def test_more_files_than_the_limit_are_refused(folder, look, monkeypatch):
    monkeypatch.setattr("question_answering.tools.documents.file_by_file.MAX_FILES", 2)
    for name in "abc":
        (folder / f"{name}.txt").write_text("Herons fish.")
    assert look("Summarise each file").report.startswith("That is 3 files, and 2 is the most")
