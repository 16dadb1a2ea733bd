"""One step of understanding: from a message and its conversation to a `Request`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from question_answering.answers.answer import citations_in, without_marks
from question_answering.asking import Lines, OneOf
from question_answering.errors import MalformedReply
from question_answering.evidence.words import language_of, terms
from question_answering.prompts.research import LANGUAGE_NAMES
from question_answering.prompts.understanding import (
    CONFIDANT,
    LINGUIST,
    OWN,
    PUBLIC_QUESTION,
    REWRITER,
    SAME_TOPIC,
    THIS_APP,
    UNDERSTANDER,
    USHER,
)
from question_answering.request import (
    CHECK_COMMAND,
    FORMS,
    ON_FILES,
    OWN_TEXT,
    PUBLIC,
    SEARCH_COMMAND,
    SHORT_ANSWER,
    Form,
    Request,
    Task,
)
from question_answering.research.privacy import ADDRESS, may_hold_pasted_text
from question_answering.run import current_run

_ONE_LINE = Lines((r"[^\n]{1,280}",))
_SURE = 0.5  # of a task, with those that are handled like it
_DOUBT, _GRAVE_DOUBT = 0.04, 0.35  # that a question is really the user's own text
_CLOSE_CALL = 0.25  # that what seems to be the user's own text is a question after all
_CLEAR_FORM = 0.7
_FOREIGN = 0.2  # a message that is less likely than this to be English
_PERSONAL = OWN_TEXT | {Task.CHAT}
_ALIKE = (SHORT_ANSWER | {Task.EXPLAIN, Task.COMPOSE}, ON_FILES, _PERSONAL)
_RESEARCHED = tuple(task for task in Task if task in PUBLIC | ON_FILES)
_STANDS_ALONE = PUBLIC | {Task.CALCULATE, Task.FILE, Task.TABLE}  # tools do not see the conversation


@dataclass(frozen=True, slots=True)
class Setting:
    """What a message arrives into."""

    history: Sequence[BaseMessage] = ()
    has_files: bool = False
    reaches_outside: bool = False


def understand(message: str, setting: Setting) -> Request:
    if message.split()[:1] == CHECK_COMMAND.split():
        text = message.removeprefix(CHECK_COMMAND.strip()).strip()
        return Request(text, Task.CHECK, text, _language(text), files=_under_discussion(setting.history))
    insists = message.startswith(SEARCH_COMMAND)
    message = message.removeprefix(SEARCH_COMMAND).strip()
    odds = _odds(message, setting, PUBLIC if insists else frozenset(Task))
    task, language = _decide(message, odds), _language(message)
    if task is Task.APP and _is_about_the_topic(message, setting.history):
        odds = _odds(message, setting, frozenset(_RESEARCHED) | OWN_TEXT)
        task = max(_RESEARCHED, key=odds.__getitem__)
    may_leave = insists or _may_leave(message, task, odds, setting)
    if task in _PERSONAL and _may_be_a_question(message, odds):
        # It is researched, in the user's own files at least, but only they can let it leave.
        task = max(_RESEARCHED, key=odds.__getitem__)
    question = query = message
    if task in _STANDS_ALONE and not insists and not ADDRESS.search(message):
        is_long = task in PUBLIC and may_hold_pasted_text(message)
        is_long = is_long and (setting.reaches_outside or task is not Task.STEPS)
        if setting.history or is_long or task is Task.FETCH:
            query = _stand_alone(message, task, setting.history, language)
        # A long riddle needs all its details to be answered, though not to be searched.
        is_whole = not setting.history and (task is Task.STEPS or not is_long)
        question = message if is_whole else query
        if setting.history and question != message and current_run().judges.classifier():
            # "And for cats?" is whatever kind of request the last one was.
            again = _odds(question, setting, PUBLIC | {task} | ({Task.TABLE} if setting.has_files else set()))
            task = max(again, key=again.__getitem__) if task in PUBLIC else task
    return Request(
        message,
        task,
        question,
        language,
        query,
        files=_under_discussion(setting.history),
        may_leave=may_leave,
        insists=insists,
        file_form=_form(question) if task is Task.FILE else Form.PROSE,
    )


def task_of(message: str, setting: Setting) -> Task:
    return _decide(message, _odds(message, setting, frozenset(Task)))


def is_public(message: str) -> bool:
    """Whether an earlier message was plainly a question for outside sources, and not the user's own business."""
    if may_hold_pasted_text(message):
        return False
    if current_run().judges.classifier():
        odds = _odds(message, Setting(), frozenset(Task))
        return _share(odds, PUBLIC) >= _SURE and _share(odds, _PERSONAL) < _DOUBT
    return task_of(message, Setting()) in PUBLIC and _is_nothing_private(message)


def _odds(message: str, setting: Setting, possible: frozenset[Task]) -> dict[Task, float]:
    """The classifier sees the words alone. What is there to be worked on makes some tasks likelier."""
    run = current_run()
    classify = run.judges.classifier()
    odds = (
        {Task(name): share for name, share in classify(message).tasks.items()}
        if classify
        else dict.fromkeys(Task, 1.0)
    )
    has_page = bool(ADDRESS.search(message))
    files = 3 if run.options.attached else 1 if setting.has_files or has_page else 0.1
    weights = dict.fromkeys(ON_FILES, files) | {Task.TABLE: files if setting.has_files else 0.005}
    weights |= dict.fromkeys((Task.REWORK, Task.REFERENCES), 1 if setting.history else 0.05)
    odds = {task: share * weights.get(task, 1) + 1e-9 for task, share in odds.items() if task in possible}
    return {task: share / sum(odds.values()) for task, share in odds.items()}


def _share(odds: Mapping[Task, float], tasks: frozenset[Task]) -> float:
    return sum(odds.get(task, 0) for task in tasks)


def _decide(message: str, odds: Mapping[Task, float]) -> Task:
    best = max(odds, key=odds.__getitem__)
    alike = next((group for group in _ALIKE if best in group), frozenset({best}))
    if current_run().judges.classifier() and _share(odds, alike) >= _SURE:
        return best
    shape = OneOf(tuple(odds), tuple(2 * math.log(share) for share in odds.values()))
    if current_run().judges.classifier():  # a server takes no bias, so it gets only the likely ones
        likely = [at for at, share in enumerate(odds.values()) if share >= odds[best] / 4]
        shape = OneOf(tuple(shape.options[at] for at in likely), tuple(shape.bias[at] for at in likely))
    try:
        return Task(current_run().model.ask(UNDERSTANDER, _ends_of(message), shape).text)
    except MalformedReply:  # a model with no grammar may simply reply to the message
        return best if current_run().judges.classifier() else Task.CHAT


def _may_leave(message: str, task: Task, odds: Mapping[Task, float], setting: Setting) -> bool:
    """Fails closed. Wherever the classifier or the message's layout leaves a doubt, the chat model must agree."""
    run = current_run()
    if not setting.reaches_outside or run.options.attached:
        return False
    if task not in PUBLIC and not (task in ON_FILES and ADDRESS.search(message)):
        return False
    classified, doubt = bool(run.judges.classifier()), _share(odds, _PERSONAL)
    on_files = _share(odds, ON_FILES) if setting.has_files and not ADDRESS.search(message) else 0
    if classified and max(doubt, on_files) >= _GRAVE_DOUBT:
        return False
    if classified and doubt < _DOUBT and not may_hold_pasted_text(message):
        return True
    return _is_nothing_private(message)


def _is_about_the_topic(message: str, history: Sequence[BaseMessage]) -> bool:
    """Alone, a follow-up about some other program reads just like a question about this one."""
    if not (asked := [_line(turn) for turn in history if turn.type == "human"][-2:]):
        return False
    prompt = "\n".join([*asked, f"Last message: {_ends_of(message)}"])
    return current_run().model.ask(USHER, prompt, OneOf((THIS_APP, SAME_TOPIC))).text == SAME_TOPIC


def _may_be_a_question(message: str, odds: Mapping[Task, float]) -> bool:
    is_close = current_run().judges.classifier() and _share(odds, frozenset(_RESEARCHED)) >= _CLOSE_CALL
    return bool(is_close) and "\n" not in message and _is_nothing_private(message)


def _is_nothing_private(message: str) -> bool:
    return current_run().model.ask(CONFIDANT, _ends_of(message), OneOf((OWN, PUBLIC_QUESTION))).text != OWN


def _language(message: str) -> str:
    """The script tells Korean and Japanese. The classifier tells English from the rest, but not those apart."""
    run = current_run()
    if (by_script := language_of(message)) != "en" or not (classify := run.judges.classifier()):
        return by_script
    if classify(message).languages["en"] >= _FOREIGN:
        return "en"
    codes = {name: code for code, name in {"en": "English", **LANGUAGE_NAMES}.items()}
    return codes[run.model.ask(LINGUIST, message[:200], OneOf(tuple(codes))).text]


def _stand_alone(message: str, task: Task, history: Sequence[BaseMessage], language: str) -> str:
    run = current_run()
    if not run.model_writes(language):
        return message
    # Of older turns the questions are enough, and one of them may be the last to name the subject.
    recent = [turn for turn in history[-8:-4] if turn.type == "human"]
    recent += [turn for turn in history[-4:] if turn.type in ("human", "ai")]
    lines = [f"This year is {run.now().year}."] * (task is Task.FETCH) + [_line(turn) for turn in recent]
    prompt = "\n".join([*lines, f"Last message: {_ends_of(message)}"])
    rewritten = run.model.ask(REWRITER, prompt, _ONE_LINE, max_tokens=300).text.strip()
    words = set(terms(rewritten))
    is_faithful = words and len(words & set(terms(prompt))) >= 0.6 * len(words)
    return rewritten if is_faithful else message


def _form(question: str) -> Form:
    """That of the kind of public question which it is most like."""
    if not (classify := current_run().judges.classifier()):
        return Form.PROSE
    tasks = classify(question).tasks
    odds = {form: sum(tasks[task] for task in FORMS if FORMS[task] is form) for form in Form}
    best = max(odds, key=odds.__getitem__)
    if odds[best] >= _CLEAR_FORM * sum(odds.values()):
        return best
    return Form.PHRASE if odds[Form.PHRASE] > odds[Form.PROSE] else Form.PROSE


def _line(turn: BaseMessage) -> str:
    text = " ".join(without_marks(turn.text).replace("**", "").split())
    return f"{'Q' if turn.type == 'human' else 'A'}: {text[:150]}"


def _ends_of(message: str) -> str:
    """What is wanted stands at the start or the end, and the middle of a long message is slow to read."""
    return re.sub(r"(?s)^(.{350}).{20,}(.{250})$", r"\1 … \2", message)


def _under_discussion(history: Sequence[BaseMessage]) -> tuple[str, ...]:
    cited = next((found for turn in reversed(history[-6:]) if (found := citations_in(turn))), [])
    return tuple(dict.fromkeys(citation["title"] for citation in cited if citation.get("private")))
