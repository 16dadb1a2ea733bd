"""What a message was understood to ask. It is decided once, and every later stage only reads it."""

from dataclasses import dataclass
from enum import StrEnum


class Task(StrEnum):
    """`training/README.md` defines each."""

    FACT = "fact"
    VERIFY = "verify"
    STEPS = "steps"
    EXPLAIN = "explain"
    COMPOSE = "compose"
    FETCH = "fetch"
    CALCULATE = "calculate"
    OPERATE = "operate"
    CHECK = "check"
    EDIT = "edit"
    WRITE = "write"
    REWORK = "rework"
    REFERENCES = "references"
    FILE = "file"
    TABLE = "table"
    SUMMARY = "summary"
    SURVEY = "survey"
    CHAT = "chat"
    APP = "app"


class Form(StrEnum):
    PHRASE = "phrase"  # a name, a date, a figure
    VERDICT = "verdict"
    PROSE = "prose"
    PIECE = "piece"  # a quiz, a table, a letter: not every line of it states something


FORMS = {
    **dict.fromkeys((Task.FACT, Task.STEPS, Task.CALCULATE), Form.PHRASE),
    Task.VERIFY: Form.VERDICT,
    Task.EXPLAIN: Form.PROSE,
    **dict.fromkeys((Task.COMPOSE, Task.WRITE), Form.PIECE),
}
SHORT_ANSWER = frozenset({Task.FACT, Task.VERIFY, Task.STEPS})
PUBLIC = SHORT_ANSWER | {Task.EXPLAIN, Task.COMPOSE, Task.FETCH}  # what outside sources may answer
ON_FILES = frozenset({Task.FILE, Task.TABLE, Task.SUMMARY, Task.SURVEY})
OWN_TEXT = frozenset({Task.EDIT, Task.WRITE, Task.CHECK})
SEARCH_COMMAND = "/search "  # what follows is looked up as it stands
CHECK_COMMAND = "/check "  # what follows is checked, claim by claim


@dataclass(frozen=True, slots=True)
class Request:
    message: str  # as typed, with the length and style that it asks for
    task: Task
    question: str  # worded to stand alone
    language: str = "en"
    query: str = ""  # the question as it may be searched: short, without the rest of the message
    files: tuple[str, ...] = ()  # the names of those under discussion
    may_leave: bool = False  # whether anything may be sent to an outside service
    insists: bool = False  # the user has seen the query, and asked for it to be sent
    file_form: Form = Form.PROSE  # a question about a file may want any

    @property
    def form(self) -> Form:
        return FORMS.get(self.task, self.file_form)
