from question_answering.events import AnswerText, Progress
from question_answering.ui.answer import reply_html
from question_answering.ui.trail import Trail


def test_the_estimate_stays_in_view_under_the_sections_so_far():
    events = [AnswerText("### Summary"), Progress("Writing <Trade>. About 40 s left.", 0.5)]
    assert "Writing &lt;Trade&gt;. About 40 s left." in reply_html(Trail("1").add(events))
    assert "Reading" not in reply_html(
        Trail("1").add([Progress("Reading the question"), AnswerText("Hello")])
    )
