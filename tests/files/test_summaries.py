import os

import pytest

from benchmarks.pdf_writer import write_pdf
from question_answering.answers.answer import Answer
from question_answering.answers.summary import summarise as summarise_notes
from question_answering.evidence.overview import overview, without_bibliography
from question_answering.evidence.source import Source
from question_answering.llm.bound import bind
from question_answering.request import Request, Task
from question_answering.run import Run, running
from tests.files.conftest import ask_agent
from tests.scripted import ScriptedModel

SEALS = "The harbour survey counted 41 seals near the pier."


def summarise(folder, message, writer=SEALS, **options):
    script = {"writer": writer, "summariser": writer}
    return ask_agent(message, task="summary", script=script, documents=[folder], **options)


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


WORKS = [
    "[1] A. Roig and T. Brandt. Counting herons. In Birds, pages 785–792, 2013.",
    "Young, M. (2019). Wading birds of cold rivers. Ibis, 4, 1–9.",
    "Maren Young and Ana Roig. 2021a. Owls at night. Ibis, 7:11–19.",
]
HISTORY = "The pier opened on May 4, 1987. It burnt on June 12, 1999. Roig (2013) and others (Young, 2019) wrote of it."


@pytest.mark.parametrize(
    ("text", "kept"),
    [(f"{SEALS}\n## Works\n" + "\n".join(WORKS), SEALS), ("\n".join(WORKS), ""), (HISTORY, HISTORY)],
)
def test_a_bibliography_is_left_out_with_or_without_its_heading(text, kept):
    assert without_bibliography(Source("a", "", text)).text.strip() == kept


def summed_up(sources, reply, tokens=600):
    model = ScriptedModel(script={"summariser": reply})
    run = Run(request=Request("the gist?", Task.SUMMARY, "the gist?"))
    run.bound_model = bind(model, run)
    with running(run):
        summarise_notes(answer := Answer(run.emit), run.request, overview(sources, tokens))
    return answer.text, model.prompts("summariser")[0]


def test_each_point_has_its_page_and_the_model_sees_the_headings():
    pages = [f"## Results\n{SEALS}", "## Limits\nThe survey missed the islands.", "\n".join(WORKS)]
    sources = [Source("a.pdf", "", text, f"p. {n}") for n, text in enumerate(pages, 1)]
    text, prompt = summed_up(sources, f"- {SEALS}\n- The survey missed the islands.")
    assert text == f"- Results: {SEALS} (p. 1) [1]\n- Limits: The survey missed the islands. (p. 2) [2]"
    assert prompt == f"Results: {SEALS}\nLimits: The survey missed the islands.\nRequest: the gist?"


def test_where_nothing_written_holds_each_part_is_quoted():
    notes = Source("a.md", "", f"## Seals\nAll came. {SEALS}\n## Fees\nThe yearly fee rises to $55.")
    text, _ = summed_up([notes], "It cost 900 euros.")
    assert SEALS in text and "$55" in text and "All came" not in text


def test_a_quote_that_stands_in_for_a_point_names_its_section():
    notes = Source("a.md", "", "## Shed\nTomasz will get three quotes by 4 April")
    text, _ = summed_up([notes], "- Tomasz will get three quotes by 9 April.")
    assert text == "- Shed: Tomasz will get three quotes by 4 April [1]"
