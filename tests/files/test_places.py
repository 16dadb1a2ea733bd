"""A page, table or clause that is named by its number."""

import pytest

from benchmarks.pdf_writer import write_pdf
from question_answering.request import Form, Request, Task
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.documents import build

REPORT = """# 3. Methods
We counted seals from two boats.
## 3.2 Boats
Each boat had a crew of four.

3.2.1 The crew wore life jackets.
## 3.3 Drones
Table 4 shows 3.2 seals a day, as page 2 does.

Table 4. Seals by bay

Table 41. Herons by bay
## 제5조 (해지)
한 달 전에 알린다.
## 4. Results
There were many seals.
"""


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("What does section 3.2 say?", "Each boat had a crew of four.\n3.2.1 The crew wore life jackets."),
        ("what is in clause 3.2.1 of report.md", "3.2.1 The crew wore life jackets."),
        ("What does table 4 show?", "Table 4. Seals by bay"),
        ("chapter 4?", "There were many seals."),
        ("제5조 내용", "한 달 전에 알린다."),
    ],
)
def test_a_numbered_place_is_all_that_is_read(folder, look, question, text):
    (folder / "report.md").write_text(REPORT)
    (source,) = look(question).sources
    assert "\n".join(line for line in source.text.split("\n") if not line.startswith("## ")) == text


@pytest.mark.parametrize("question", ["What were the top 4?", "Does Table 4 count the crew of each boat?"])
def test_a_number_does_not_hide_the_rest(folder, look, question):
    (folder / "report.md").write_text(REPORT)
    assert any("crew of four" in source.text for source in look(question).sources)


@pytest.mark.parametrize("task", [Task.FILE, Task.SUMMARY])
def test_a_page_is_found_by_its_number(folder, look, task):
    pages = [[(40, 100, text)] for text in ("See page 2 for the herons.", "Herons fish.", "Owls hunt.")]
    (folder / "birds.pdf").write_bytes(write_pdf(pages))
    assert [source.text for source in look("What is on page 2?", task=task).sources] == ["Herons fish."]


def test_a_place_that_is_simply_asked_for_is_quoted(folder):
    (folder / "report.md").write_text(REPORT + "## 5. Notes\nSee [7] and [here](http://a.example). " * 99)

    def asked(question):
        request = Request(question, Task.FILE, question, file_form=Form.PHRASE)
        with running(Run(question, Options(documents=[folder]), request=request)):
            return build(Settings())[0].invoke(question).report

    assert asked("what's in clause 3.2.1") == "“3.2.1 The crew wore life jackets.” [1]"
    assert asked("section 3.2").startswith("“3.2 Boats · Each boat had a crew of four. · 3.2.1")
    assert asked("section 5").endswith(" …” [1]") and asked("section 5").count("[") == 1
