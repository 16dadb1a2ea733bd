"""Which files a request is about."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from benchmarks.pdf_writer import write_pdf
from question_answering.files.index import Index
from question_answering.request import Request, Task
from question_answering.run import Options, Run, running
from question_answering.tools.documents.scope import files_meant
from tests.files.conftest import ask_agent

NOTES = ["budget.txt", "York.txt", "New York.txt", "plan.txt", "floorplan.txt", "회의록.txt"]
NOTES += ["2023/lease.txt", "2024/lease.txt"]
PAPERS = {
    "1706.pdf": {"Title": "Counting Seals From Small Boats", "Author": "Ana Roig; Tilda Brandt"},
    "1810.pdf": {"Title": "Wading Birds Of Cold Rivers", "Author": "Young, Maren"},
}
EVERY = sorted([*NOTES, *PAPERS])


@pytest.fixture
def meant(folder, tmp_path):
    for name in NOTES:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("Herons fish.")
    for name, details in PAPERS.items():
        (folder / name).write_bytes(write_pdf([[(40, 100, "Herons fish.")]], **details))
    files = Index(tmp_path / "index").update([folder])

    def meant(message, task=Task.FILE, *, question=None, attached=(), discussed=()):
        request = Request(message, task, question or message, files=discussed)
        with running(Run(options=Options(attached=[folder / name for name in attached]))):
            return sorted(file.name for file in files_meant(request, files))

    return meant


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("What does BUDGET.TXT say?", ["budget.txt"]),
        ("What does the budget say?", ["budget.txt"]),
        ("회의록에서 날짜 찾아줘", ["회의록.txt"]),
        ("Who signed lease.txt?", ["2023/lease.txt", "2024/lease.txt"]),
        ("Who signed 2024/lease.txt?", ["2024/lease.txt"]),
        ("What is in New York.txt?", ["New York.txt"]),
        ("What do my New York notes say?", ["New York.txt"]),
        ("Does plan.txt agree with floorplan.txt?", ["floorplan.txt", "plan.txt"]),
        ("What is the budget in plan.txt?", ["plan.txt"]),
        ("What does the paper on counting seals from boats find?", ["1706.pdf"]),
        ("What does Brandt find?", ["1706.pdf"]),
        ("What does Young find?", ["1810.pdf"]),
        ("What do young herons eat?", EVERY),
        ("What is said of seals?", EVERY),
    ],
)
def test_a_file_is_named_by_its_name_stem_title_or_author(meant, message, names):
    assert meant(message) == names


def test_an_author_without_a_surname_is_no_fault(folder, look):
    (folder / "a.html").write_text('<meta name="citation_author" content=", Ana"><p>Herons fish.</p>')
    assert look("What do herons do?").sources[0].title == "a.html"


def test_in_a_general_question_only_a_whole_file_name_counts(meant):
    assert meant("What is the budget of Porto?", Task.FACT) == EVERY
    assert meant("What is the sum in budget.txt?", Task.FACT) == ["budget.txt"]


def test_an_attached_file_comes_after_a_named_one_and_before_one_under_discussion(meant):
    assert meant("Sum it up", Task.SUMMARY, attached=["plan.txt"], discussed=("York.txt",)) == ["plan.txt"]
    assert meant("Sum up York.txt", Task.SUMMARY, attached=["plan.txt"]) == ["York.txt"]


def test_only_a_follow_up_stays_with_the_file_under_discussion(meant):
    before = {"discussed": ("York.txt",)}
    assert meant("And when?", question="When do herons fish?", **before) == ["York.txt"]
    assert meant("Sum it up", Task.SUMMARY, **before) == ["York.txt"]
    assert meant("When do herons fish?", **before) == EVERY


@pytest.fixture
def leases(folder):
    (folder / "flat.txt").write_text("The rent is 900 euros. The deposit is 1,800 euros.")
    (folder / "shop.txt").write_text("The rent is 2,400 euros. The deposit is 7,200 euros. Pets are banned.")
    return {"task": "file", "documents": [folder]}


def test_a_named_file_alone_answers(leases):
    result = ask_agent("What is the rent in flat.txt?", "2,400 euros", "900 euros", **leases)
    assert "900 euros" in result["output"] and "2,400" not in result["output"]
    assert {source["title"] for source in result["sources"]} == {"flat.txt"}


def test_what_a_named_file_lacks_is_not_taken_from_another(leases):
    assert ask_agent("Are pets banned?", "Pets", **leases)["sources"][0]["title"] == "shop.txt"
    result = ask_agent("Are pets banned in flat.txt?", "Pets", **leases)
    assert result["status"] == "not_found" and "shop.txt" not in str(result)


def test_a_follow_up_is_answered_from_the_file_that_was_cited(leases):
    first = ask_agent(asked := "What is the rent in flat.txt?", "900 euros", **leases)
    history = [
        HumanMessage(asked),
        AIMessage(first["output"], additional_kwargs={"sources": first["sources"]}),
    ]
    script = {"rewriter": "What is the deposit?"}
    result = ask_agent(
        "And the deposit?", "7,200 euros", "1,800 euros", script=script, history=history, **leases
    )
    assert "1,800 euros" in result["output"] and "shop.txt" not in str(result)
