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


@dataclass(frozen=True, slots=True)
class Request:
    message: str  # as typed
    task: Task
    question: str  # worded to stand alone
    language: str = "en"
