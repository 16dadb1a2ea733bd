import io
from datetime import UTC, datetime

import docx
import lxml.html

from question_answering.history.handout import to_print, to_word
from question_answering.history.records import Conversation, Turn
from tests.service.helpers import citation, result

NOW = datetime.now(UTC)
CHAT = Conversation("c", "Write a report", NOW, NOW)
SOURCES = [
    citation(n=1, title="Velda", url="https://e.test/velda"),
    citation(n=2, title="Velda", url="https://e.test/velda"),
    citation(n=3, title="plan.pdf", url="", locator="p. 3"),
]
REPORT = (
    "## Velda\n\n### Floods\n\nIt flooded. [1] **Dykes** broke. [2] We left. [3]\n\n"
    "### At a glance\n\n| | Length |\n| --- | --- |\n| Velda | 480 km [1] |\n\n### Not found\n\n- Cost"
)


def turn(output, question="Write a report", **details):
    return Turn(1, question, NOW, "finished", result=result(output, sources=SOURCES, **details))


def word(*turns):
    return docx.Document(io.BytesIO(to_word(CHAT, turns)))


def test_word_has_real_headings_a_table_and_one_reference_for_each_work():
    document = word(turn(REPORT))
    lines = [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs]
    assert lines[:3] == [
        ("Title", "Velda"),
        ("Heading 1", "Floods"),
        ("Normal", "It flooded. Dykes broke. [1] We left. [2, p. 3]"),
    ]
    assert ("List Bullet", "Cost") in lines and lines[-3] == ("Heading 1", "References")
    assert "https://e.test/velda" in lines[-2][1] and lines[-1][1].startswith("[2] plan.pdf")
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["Velda", "480 km [1]"]
    assert [run.text for run in document.paragraphs[2].runs if run.bold] == ["Dykes"]


def test_only_the_last_whole_version_of_a_report_is_handed_in():
    stopped = turn(REPORT.replace("We left", "We sank"), status="cut_short")
    page = to_print(
        CHAT, [turn(REPORT), turn("Yes. [1]"), turn(REPORT.replace("We left", "We stayed")), stopped]
    )
    assert "We stayed" in page and not any(text in page for text in ("We left", "We sank", "Yes.", "CSV"))


def test_any_other_conversation_is_whole_and_its_text_stays_text():
    turns = [turn("<script>x</script> \x00\x1b[1]", "<img src=x>"), turn("한강입니다. [3]", "Which?")]
    assert not lxml.html.fromstring(to_print(CHAT, turns)).xpath("//script | //img")
    texts = [paragraph.text for paragraph in word(*turns).paragraphs]
    assert (
        texts[1] == "<img src=x>" and texts[2].startswith("<script>") and texts[4] == "한강입니다. [2, p. 3]"
    )
