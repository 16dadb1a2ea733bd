import re

import pytest
import sqlalchemy as sa

from question_answering.errors import InputError
from question_answering.history.memory import Memory, chat_history, update_summary
from question_answering.llm.bound import bind
from question_answering.run import Run
from tests.scripted import ScriptedModel
from tests.service.helpers import citation, result, say


def conversation(store, length, answer=None):
    chat = None
    for number in range(1, length + 1):
        chat = say(store, "a", f"Q{number}", chat, answer)
    return chat


def catch_up(store, chat, memory):
    def summariser(request):
        return f"Up to {re.findall(r'User: (Q[0-9]+)', request.turns[-1])[-1]}."

    update_summary(store, "a", chat, memory, bind(ScriptedModel(script={"summariser": summariser}), Run()))


def asked(messages):
    return [message.content for message in messages if message.type != "ai"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("all", [f"Q{number}" for number in range(1, 13)]),
        ("recent", ["Q11", "Q12"]),
        ("summary", ["The user's first question: Q1\nUp to Q12."]),
        ("summary-and-recent", ["The user's first question: Q1\nUp to Q10.", "Q11", "Q12"]),
    ],
)
def test_each_choice_gives_what_it_says(store, kind, expected):
    chat, memory = conversation(store, 12), Memory(kind, 2)
    catch_up(store, chat, memory)
    assert asked(chat_history(store, "a", chat, memory, 4096)) == expected


def test_turns_that_await_their_summary_are_given_whole(store):
    messages = chat_history(store, "a", conversation(store, 3), Memory("summary"), 4096)
    assert asked(messages) == ["Q1", "Q2", "Q3"]
    assert messages[-1].additional_kwargs["sources"] == [citation()]


def test_only_what_fits_is_given(store):
    chat = conversation(store, 20, result("가" * 400))
    assert asked(chat_history(store, "a", chat, Memory("all"), 1024)) == ["Q19", "Q20"]


def test_turns_without_an_answer_are_left_out(store):
    chat = say(store, "a", "Q2", conversation(store, 1), result("", status="cut_short"))
    store.start_turn("a", chat, "Q3")
    assert asked(chat_history(store, "a", chat, Memory(), 4096)) == ["Q1"]


def test_200_turns_cost_the_database_no_more_than_10(store):
    def work(chat):
        instructions = []

        def count(connection, *_):
            connection.connection.set_progress_handler(lambda: instructions.append(1), 1)

        sa.event.listen(sa.Engine, "begin", count)
        chat_history(store, "a", chat, Memory(), 4096)
        sa.event.remove(sa.Engine, "begin", count)
        return len(instructions)

    short, long = conversation(store, 10), conversation(store, 200)
    assert 0 < work(long) <= work(short) * 1.1


def test_a_bad_choice_is_named():
    with pytest.raises(InputError, match="Choose from"):
        Memory("everything")
    with pytest.raises(InputError, match="at least one"):
        Memory("recent", 0)
