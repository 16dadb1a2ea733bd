import asyncio
import gc
import threading
import time
from functools import partial

import pytest

from question_answering.errors import Busy, InputError, ModelError
from question_answering.events import AnswerText, Event, Finished
from question_answering.history.database import NotFound, StorageError
from question_answering.history.memory import Memory
from question_answering.history.records import Summary
from question_answering.run import Options, current_run
from question_answering.runner import Choices, LiveRun, offered_tools
from question_answering.settings import Settings
from tests.service.helpers import SLOW, chatty, result, say, traces, until


def answered(run):
    assert run.wait(30) and run.error is None
    return run


def followed(run):
    async def events():
        return [update async for update in run.updates() if isinstance(update, Event)]

    return asyncio.run(events())


def busy(runner, owner="slow"):
    """A run that holds the model until it is stopped."""
    run = runner.ask(owner, SLOW)
    until(lambda: any(isinstance(event, AnswerText) for event in run.events))
    return run


def watching(look):
    """A model that calls `look` from inside each run."""
    llm = chatty()
    llm.script["chat"] = lambda request: str(look(current_run().options))
    return llm


def test_every_reader_gets_the_whole_run_and_it_is_saved_first(new_runner):
    runner = new_runner()
    run = runner.ask("a", "Translate heron")
    events = followed(run)
    turn = runner.store.turn("a", run.conversation_id, run.turn_id)
    assert events == followed(runner.live("a", run.turn_id))
    assert events[-1] == Finished(turn.result) and "heron" in turn.output
    assert any("heron" in sent.prompt for sent in run.prompts)
    assert runner.live("b", run.turn_id) is None


def test_memory_reaches_the_model_and_only_its_owner(new_runner):
    runner = new_runner()
    chat = answered(runner.ask("a", "My code word is heron")).conversation_id
    mine, theirs = answered(runner.ask("a", "Thanks!", chat)), answered(runner.ask("b", "Thanks!"))
    assert "heron" in str(mine.prompts) and "heron" not in str(theirs.prompts)
    with pytest.raises(NotFound):
        runner.ask("b", "Hello", chat)


def test_memory_grows_with_the_context_that_the_model_was_loaded_with(new_runner):
    runner = new_runner(chatty().model_copy(update={"context_tokens": 16384}))
    chat = say(runner.store, "a", "My code word is heron")
    say(runner.store, "a", "And then?", chat, result("So on. " * 2000))
    assert "heron" in str(
        answered(runner.ask("a", "What was my first question?", chat, Choices(memory=Memory("all")))).prompts
    )


@pytest.mark.parametrize(
    ("question", "choices", "message"),
    [
        (" \n", Choices(), "empty"),
        ("x" * 4001, Choices(), "4,000 characters"),
        ("Hello", Choices(strategy="guess"), "no strategy"),
        ("Hello", Choices(tools=["bing"]), "no tool"),
        ("Hello", Choices(tools=["workspace"]), "no tool"),
        ("Hello", Choices(tools=["searxng"]), "QA_SEARXNG_URL"),
        ("Hello", Choices(options=Options(timezone="../Mars")), "time zone"),
        ("Hello", Choices(options=Options(instructions="x" * 4001)), "instructions"),
    ],
    ids=range(8),
)
def test_bad_input_is_refused_before_anything_is_saved(new_runner, question, choices, message):
    runner = new_runner()
    with pytest.raises(InputError, match=message):
        runner.ask("a", question, choices=choices)
    assert runner.store.conversations("a") == []


def test_each_visitor_has_a_rate_and_the_queue_a_length(new_runner):
    runner = new_runner(questions_per_minute=2, max_queue=2)
    busy(runner, "a")
    runner.ask("a", "Hello")
    with pytest.raises(Busy, match=r"2 questions a minute.*in \d+ seconds"):
        runner.ask("a", "Hello")
    runner.ask("b", "Hello")
    with pytest.raises(Busy, match="queue is full"):
        runner.ask("c", "Hello")


def test_a_second_question_waits_behind_everyone_elses_first(new_runner):
    runner = new_runner()
    holder = busy(runner)
    a1, a2, b1, c1 = (runner.ask(owner, "Hello") for owner in "aabc")
    places = [run.place for run in (a1, b1, c1, a2)]
    assert [place.number for place in places] == [1, 2, 3, 4] and holder.place is None
    assert 0 < places[0].seconds < places[1].seconds < places[2].seconds < places[3].seconds
    b1.stop()
    assert (b1.done, b1.result["status"], b1.prompts, c1.place.number) == (True, "cut_short", [], 2)
    holder.stop()
    assert answered(holder).result["status"] == "cut_short"
    assert answered(a2).result["status"] != "cut_short"


def test_waiting_uses_no_time_budget(new_runner):
    runner = new_runner()
    holder = busy(runner)
    run = runner.ask("a", "Hello", choices=Choices(options=Options(max_seconds=1)))
    time.sleep(1.1)
    holder.stop()
    assert answered(run).result["status"] != "cut_short"


def test_a_model_server_takes_several_at_once(new_runner):
    runner = new_runner(model="http://127.0.0.1:9/v1")
    holder = busy(runner)
    assert answered(runner.ask("a", "Hello")) and not holder.done


def test_a_failure_is_saved_and_the_next_question_runs(new_runner):
    failures = [KeyError("/secret/path"), ModelError("The server is down.")]

    def fail(options):
        if failures:
            raise failures.pop()

    runner = new_runner(watching(fail))
    with pytest.raises(ModelError):
        followed(first := runner.ask("a", "Hello"))
    runner.ask("a", "Hello", first.conversation_id)
    answered(runner.ask("a", "Hello", first.conversation_id))
    down, bug, fine = runner.store.turns("a", first.conversation_id)
    assert (down.state, bug.state, fine.state) == ("failed", "failed", "finished")
    assert down.error == "The server is down." and "secret" not in bug.error


def test_an_answer_that_cannot_be_saved_is_still_given_and_is_saved_later(new_runner, monkeypatch):
    def unless_full(save, *arguments):
        if not room:
            raise StorageError("The disk is full.")
        save(*arguments)

    runner, room = new_runner(), False
    for name in ("add_event", "end_turn"):
        monkeypatch.setattr(runner.store, name, partial(unless_full, getattr(runner.store, name)))
    run = answered(runner.ask("a", "Hello"))
    assert run.unsaved == "The disk is full." and "Hello" in run.result["output"]
    room = True
    until(lambda: not run.unsaved)
    assert runner.store.turn("a", run.conversation_id, run.turn_id).result == run.result


def test_a_bug_in_saving_holds_up_no_one(new_runner, monkeypatch):
    runner = new_runner()
    monkeypatch.setattr(runner.store, "end_turn", lambda *_: 1 / 0)
    assert all("its log" in answered(runner.ask("a", "Hello")).unsaved for _ in range(2))


def test_retry_is_fresh_and_replaces_only_with_a_whole_answer(new_runner):
    runner = new_runner(watching(lambda options: f"Fresh is {options.fresh}"))
    first = answered(runner.ask("a", "Hello"))
    chat = first.conversation_id
    again = answered(runner.retry("a", chat, first.turn_id))
    assert [turn.output for turn in runner.store.turns("a", chat)] == ["Fresh is True"]
    assert "Fresh is False" not in str(again.prompts)
    runner.ask("b", SLOW, choices=Choices(llm=chatty()))
    runner.retry("a", chat, again.turn_id).stop()
    assert runner.store.turns("a", chat)[0].output == "Fresh is True"


def test_a_retry_that_finds_its_service_down_keeps_the_cited_answer(new_runner):
    llm = chatty()
    llm.script["understander"] = "fact"
    runner = new_runner(llm, tools="wikipedia")
    chat = say(runner.store, "a", "Where does the Danube end?")
    answered(runner.retry("a", chat, runner.store.turns("a", chat)[0].id))
    assert [turn.result["status"] for turn in runner.store.turns("a", chat)] == ["answered", "unverified"]


def test_a_summary_gives_way_to_a_question_and_is_made_later(new_runner):
    llm = chatty()
    llm.script["summariser"] = ["endless " * 20_000, "They said hello."]
    runner = new_runner(llm)
    chat = answered(runner.ask("a", "Hello", choices=Choices(memory=Memory("summary")))).conversation_id
    until(lambda: llm.prompts("summariser"))
    answered(runner.ask("b", "Hello"))
    assert until(lambda: runner.store.summary("a", chat).text) == "They said hello."


def test_a_visitor_gets_only_their_own_files_and_the_hosts_budgets(new_runner, tmp_path):
    seen = []
    runner = new_runner(watching(seen.append))
    runner.library.add("a", "mine.txt", b"Herons wade.")
    runner.library.add("b", "theirs.txt", b"Storks nest.")
    greedy = Options(documents=[tmp_path], index_dir=tmp_path, workspace=tmp_path, max_seconds=9999)
    answered(runner.ask("a", "Hello", choices=Choices(tools=["documents"], options=greedy)))
    (options,) = seen
    assert [path.name for path in options.documents] == ["mine.txt"]
    assert options.index_dir == runner.library.index_dir("a") != runner.library.index_dir("b")
    assert (options.workspace, options.approve, options.max_seconds) == (None, None, 120)


def test_visitors_get_only_the_mcp_servers_that_the_host_names():
    def offered(**settings):
        servers = {"mail": {"command": "mail"}, "maps": {"command": "maps"}}
        return {entry.name for entry in offered_tools(Settings(mcp_servers=servers, **settings))}

    assert offered(personal=True) - offered(tools=["mcp:maps", "workspace"]) == {"mcp:mail", "workspace"}


def test_each_command_waits_for_its_own_approval(new_runner):
    answers = []
    runner = new_runner(watching(lambda options: answers.extend(map(options.approve, "abc"))), personal=True)
    run = runner.ask("a", "Hello")
    for command, allowed in [("a", True), ("b", False)]:
        until(lambda command=command: run.command == command)
        run.approve("an earlier one", True)
        run.approve(command, allowed)
    until(lambda: run.command == "c")
    run.stop()
    assert run.wait(30) and answers == [True, False, False]


@pytest.mark.parametrize("all_of_them", [False, True])
def test_deleting_stops_the_run_and_leaves_nothing_but_uploads(new_runner, all_of_them):
    runner = new_runner(personal=True)
    runner.library.add("a", "kept.txt", b"Herons wade.")
    run = busy(runner, "a")
    workspace = runner.library.workspace("a", run.conversation_id)
    workspace.mkdir(parents=True)
    (workspace / "note.txt").write_text("on it goes")
    runner.clear("a") if all_of_them else runner.delete("a", run.conversation_id)
    assert run.done and runner.live("a", run.turn_id) is None and runner.library.paths("a")
    assert traces(runner.settings.data_dir, "on it goes") == []


@pytest.mark.parametrize("everything", [False, True])
def test_a_deleted_file_leaves_no_trace_in_the_index(new_runner, everything):
    llm = chatty()
    llm.script |= {"understander": "file", "writer": "unknown"}
    runner = new_runner(llm)
    file = runner.library.add("a", "zorblax.txt", b"The zorblax bird nests in Porto.")
    runner.ask_unsaved("a", "Where does the bird nest?", choices=Choices(tools=["documents"])).wait(30)
    assert traces(runner.library.index_dir("a"), "zorblax")
    runner.forget("a") if everything else runner.library.delete("a", file.id)
    assert traces(runner.settings.data_dir, "zorblax") == []


def test_another_copy_sees_a_run_and_can_stop_it(on_each_database, new_runner):
    run, other = busy(new_runner(), "a"), new_runner()
    turn = other.store.turn("a", run.conversation_id, run.turn_id)
    assert turn.state == "running" and turn.output.startswith("And")
    other.stop("a", run.conversation_id)
    assert answered(run).result["status"] == "cut_short"


def test_threads_and_runs_do_not_pile_up(new_runner):
    def runs_in_memory():
        runner.llm.requests.clear()  # the scripted model keeps its runs
        gc.collect()
        return sum(type(thing) is LiveRun for thing in gc.get_objects())

    runner = new_runner(personal=True)
    answered(runner.ask("a", "Hello"))
    threads, runs = threading.active_count(), runs_in_memory()
    for _ in range(80):
        answered(runner.ask("a", "Hello"))
    until(lambda: threading.active_count() <= threads)
    assert runs_in_memory() <= runs + 51


@pytest.mark.parametrize("kind", ["recent", "summary"])
def test_asking_an_older_turn_again_remembers_only_what_came_before_it(new_runner, kind):
    runner, choices = new_runner(), Choices(memory=Memory(kind))
    chat = say(runner.store, "a", "Who was Marie Curie?")
    for question in ("Thanks!", "Who was Alan Turing?"):
        say(runner.store, "a", question, chat)
    _, older, last = runner.store.turns("a", chat)
    runner.store.save_summary("a", chat, Summary("They spoke of Alan Turing.", last.id))

    again = answered(runner.retry("a", chat, older.id, choices))
    for run in (again, answered(runner.retry("a", chat, again.turn_id, choices))):
        assert "Curie" in str(run.prompts) and "Turing" not in str(run.prompts)


def test_a_second_click_joins_the_run_of_the_first(new_runner):
    runner = new_runner()
    chat, holder = say(runner.store, "a", "Hello"), busy(runner)
    turn_id = runner.store.turns("a", chat)[0].id
    assert runner.retry("a", chat, turn_id) is runner.retry("a", chat, turn_id)
    first = runner.ask("a", "Hi", once=True)
    assert first is runner.ask("a", "Hi", once=True) is not runner.ask("b", "Hi", once=True)
    holder.stop()
    assert answered(first) is not runner.ask("a", "Hi", once=True)


def test_a_run_is_told_its_own_attachments_and_a_moved_folder_spares_the_uploads(new_runner, tmp_path):
    seen = []
    runner = new_runner(watching(seen.append), personal=True)
    for owner, name in [("a", "earlier.txt"), ("a", "sent.txt"), ("b", "theirs.txt")]:
        runner.library.add(owner, name, b"Herons wade.")
    mine = runner.library.paths("a")
    options = Options(documents=[tmp_path / "moved"], attached=[mine[1], *runner.library.paths("b")])
    run = answered(runner.ask("a", "Hello", choices=Choices(tools=["documents"], options=options)))
    answered(runner.retry("a", run.conversation_id, run.turn_id, Choices(tools=["documents"])))
    assert [(list(used.documents), used.attached) for used in seen] == [(mine, [mine[1]])] * 2
    assert "moved is no longer there" in run.events[0].text
