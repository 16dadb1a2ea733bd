"""Taking a nested question apart from the inside. Asked for a first step, a small model repeats the question."""

from question_answering.asking import OneOf, Role
from question_answering.evidence.descriptions import innermost
from question_answering.strategies.inquiry import Inquiry

UNNESTER = Role(
    "unnester",
    "Copy the words that describe something which the question does not name.",
    (
        ("When did the firm that makes Zeta go public?", "Unnamed: the firm that makes Zeta"),
        (
            "Who governs the state where Mill Park is located?",
            "Unnamed: the state where Mill Park is located",
        ),
        ("Where is the club that Ivy Chen plays for based?", "Unnamed: the club that Ivy Chen plays for"),
        ("What is the area of the lake that Sky Arch crosses?", "Unnamed: the lake that Sky Arch crosses"),
    ),
)


def first_unnamed(inquiry: Inquiry, question: str) -> str | None:
    """Code finds where the description starts, and the model where it ends."""
    if not (readings := innermost(question)):
        return None
    shape = OneOf(tuple(readings), bias=(0.0,) * len(readings))
    return inquiry.model.ask(UNNESTER, question, shape, lead="Unnamed: ").text
