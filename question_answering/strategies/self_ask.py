"""Self-ask: one follow-up question at a time, each from the last answer."""

from langchain_core.tools import BaseTool

from question_answering.asking import Lines, Role
from question_answering.events import Thought
from question_answering.evidence.descriptions import asking_for
from question_answering.evidence.questions import parse
from question_answering.evidence.words import plain
from question_answering.strategies.comparing import comparison_in
from question_answering.strategies.concluding import conclude
from question_answering.strategies.inquiry import Inquiry
from question_answering.strategies.reading import Reading
from question_answering.strategies.routing import call_for
from question_answering.strategies.steps import find_value, solve
from question_answering.strategies.toolbox import Call
from question_answering.strategies.unnesting import first_unnamed
from question_answering.traits import traits_of

_DONE = "Done"
_ASKER = Role(
    "asker",
    f"Answer a question by asking simpler ones, one at a time. Reply {_DONE} when the answers settle it.",
    (
        (
            "Question: Where was the author of The Glass Orchard born?",
            "Who is the author of The Glass Orchard?",
        ),
        ("Answer: Nora Quill", "Where was Nora Quill born?"),
        ("Answer: Halifax", _DONE),
        ("Question: Which opened first, Mill Park or Sky Arch?", "When did Mill Park open?"),
        ("Answer: 1962", "When did Sky Arch open?"),
        ("Answer: 1930", _DONE),
        ("Question: What sport did the coach of Ivy Chen play?", "Who is the coach of Ivy Chen?"),
        ("Answer: Dale Munro", "What sport did Dale Munro play?"),
        ("Answer: ice hockey", _DONE),
    ),
)
_FOLLOW_UP = r"[^\n?]{3,160}\?"
_MOST = 4


def research(inquiry: Inquiry, tool: BaseTool) -> None:
    question = inquiry.question
    chain = _ask_follow_ups(inquiry, tool) if traits_of(tool).searches else []
    if comparison := comparison_in(parse(question)):
        sides = [
            [reading for reading in chain if subject in reading.question] for subject in comparison.subjects
        ]
        if not comparison.through and all(sides) and (decided := comparison.decide(inquiry, question, sides)):
            return conclude(inquiry, decided)
    inquiry.research(call_for(inquiry, tool, question))
    return conclude(inquiry, solve(inquiry, chain, chain[-1].question if len(chain) > 1 else ""))


def _ask_follow_ups(inquiry: Inquiry, tool: BaseTool) -> list[Reading]:
    turns, chain = [f"Question: {inquiry.question}"], list[Reading]()
    left = "" if parse(inquiry.question).subjects else inquiry.question  # with the answers so far filled in
    while len(chain) < _MOST and (not chain or chain[-1].value):
        if description := first_unnamed(inquiry, left):
            follow_up = asking_for(description)
        elif left and left != inquiry.question:
            follow_up = left
        else:
            shape = Lines((f"{_DONE}|{_FOLLOW_UP}" if chain else _FOLLOW_UP,))
            follow_up = inquiry.model.ask(_ASKER, turns, shape).text
        asked = [*(reading.question for reading in chain), *(reply for _, reply in _ASKER.examples)]
        if plain(follow_up) in map(plain, asked):
            break
        inquiry.toolbox.spend_step()
        inquiry.run.emit(Thought(follow_up))
        inquiry.look_up([Call.of(tool, follow_up)])
        chain.append(find_value(inquiry, follow_up))
        turns += [follow_up, f"Answer: {chain[-1].value}"]
        if description:
            left = left.replace(description, chain[-1].value or "")
    return chain
