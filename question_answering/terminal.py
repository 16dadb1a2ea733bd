"""One question in a terminal: steps on standard error, the answer on standard output."""

import json
import os
import re
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from question_answering.choices import Choices, checked
from question_answering.contact import contact_needed, save_contact
from question_answering.errors import InputError, Unreadable
from question_answering.events import AnswerText, Event, Progress, Result
from question_answering.files.readers.text import decode
from question_answering.reporting import STATUS_NOTES, one_line, source_label, step_line
from question_answering.run import Options, checked_question
from question_answering.settings import Settings
from question_answering.waiting import start

EXIT_CODES = {"answered": 0, "unverified": 3, "not_found": 4, "cut_short": 5}
INTERRUPTED = 130
PIPE_SECONDS = 2  # a program that starts us may leave its pipe open, and never write

# A terminal obeys these, or they reorder the line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Control characters become escapes, which inside JSON still mean the same."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def tell(text: str) -> None:
    """The answer does not depend on whether anyone can read this."""
    try:
        if sys.stderr:
            print(visible(text), file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


class ProgressLines:
    """A line for each new activity and each tenth of it, which suits a log as well as a screen."""

    def __init__(self) -> None:
        self._last: tuple[str, int] | None = None

    def __call__(self, text: str, fraction: float | None) -> None:
        now = (re.sub(r"\d+", "", text), int((fraction or 0) * 10))
        if now != self._last:
            self._last = now
            tell(one_line(text) + (f" {fraction:.0%}" if fraction else ""))


def load_model(*, lazy: bool = False) -> Any:
    from question_answering.llm.loading import load_llm

    return load_llm(on_progress=ProgressLines(), lazy=lazy)


def ask_for_contact(tool_names: Sequence[str], settings: Settings) -> None:
    """Once, and only of someone who is there. Otherwise Wikipedia's refusal says what to do."""
    declined = settings.data_dir / "contact-declined"
    if not (_at_keyboard() and sys.stderr and sys.stderr.isatty()):
        return
    while not os.path.exists(declined) and contact_needed(tool_names, settings):  # noqa: PTH110 - never raises
        tell("Wikipedia refuses or slows programs that give no contact. Yours goes to Wikipedia alone.")
        tell("Your e-mail or web address (or just Enter, for none):")
        try:
            if typed := sys.stdin.readline().strip():
                save_contact(typed, settings)
            else:
                (_writable(settings.data_dir) / declined.name).touch()
                tell("Going on without one. To give one later, set QA_CONTACT.")
        except InputError as error:
            tell(str(error))


def ask(settings: Settings, words: Sequence[str], documents: Sequence[Path], as_json: bool) -> int:
    """Returns the exit code."""
    documents = [path.expanduser() for path in documents]
    for path in documents:
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}. Check the path after --documents.")
    choices = checked(Choices(), settings)
    tools = [*(choices.tools or ()), *(["documents"] if documents else [])]
    question = checked_question(_with_piped_text(words, settings), settings)
    if "documents" in tools:
        _writable(settings.data_dir / "index")
    workspace = _writable(settings.data_dir / "workspace") if "workspace" in tools else None
    ask_for_contact(tools, settings)

    llm = load_model(lazy=True)  # a plain sum needs none
    from question_answering.agent import load_agent
    from question_answering.callbacks import EventHandler

    agent = load_agent(llm, tools, choices.strategy or "")
    with _stop_on_interrupt() as stop:
        printer = _Printer(streams=not as_json, stop=stop)
        options = Options(stop=stop, documents=documents, workspace=workspace, approve=_approve)
        result = agent.invoke(
            {"input": question}, {"callbacks": [EventHandler(printer)], "configurable": {"options": options}}
        )
    if as_json:
        print(visible(json.dumps(result, ensure_ascii=False, indent=2)))
    else:
        printer.finish(result)
    return INTERRUPTED if stop.is_set() else EXIT_CODES[result["status"]]


class _Printer:
    def __init__(self, streams: bool, stop: threading.Event) -> None:
        self._stop = stop
        self._fault: OSError | None = None
        self._streams = streams
        self._progress = ProgressLines()
        self._written = 0

    def __call__(self, event: Event) -> None:
        if isinstance(event, AnswerText) and self._streams:
            try:
                print(visible(event.text), end="", flush=True)
            except OSError as error:  # nobody will read the rest
                self._fault = error
                self._stop.set()
            self._written += len(event.text)
        elif isinstance(event, Progress):
            self._progress(event.text, event.fraction)
        elif line := step_line(event):
            tell(line)

    def finish(self, result: Result) -> None:
        if self._fault:
            raise self._fault
        lines = [result["output"][self._written :]]
        if note := STATUS_NOTES.get(result["status"]):
            lines += ["", note]
        for source in result["sources"]:
            lines += ["", f"[{source['n']}] {source_label(source)}"]
            lines += [f"    {one_line(detail)}" for detail in (source["url"], source["quote"]) if detail]
        print(visible("\n".join(lines)), flush=True)
        usage = result["usage"]
        tell(
            f"{usage['seconds']:.1f} s, {usage['tokens_read']} tokens read, {usage['tokens_written']} written"
        )


def _writable(folder: Path) -> Path:
    from question_answering.history.database import writable_folder  # brings SQLAlchemy

    return writable_folder(folder)


def _at_keyboard() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _with_piped_text(words: Sequence[str], settings: Settings) -> str:
    """A last word "-" waits for standard input, however long it takes."""
    if words[-1] == "-":
        if _at_keyboard():
            tell("Type the text, then Ctrl-D (on Windows: Ctrl-Z, Enter).")
        words, piped = words[:-1], _piped(b"", settings) if sys.stdin else ""
    else:
        piped = _piped(first, settings) if (first := _first_piped_byte()) else ""
    return "\n\n".join(filter(None, [" ".join(words), piped]))


def _first_piped_byte() -> bytes:
    try:
        if not sys.stdin or sys.stdin.isatty():
            return b""
        pipe = sys.stdin.fileno()
        if stat.S_ISREG(os.fstat(pipe).st_mode) and os.lseek(pipe, 0, os.SEEK_CUR):
            return b""  # a shell loop is working through this file
        return start(lambda: os.read(pipe, 1)).result(PIPE_SECONDS)
    except TimeoutError:
        tell("Standard input is silent, so it is not read. To wait for it, put - after the question.")
    except OSError:
        pass
    return b""


def _piped(first: bytes, settings: Settings) -> str:
    most = 4 * settings.max_question_chars + 8
    content = first + sys.stdin.buffer.read(most - len(first))
    if len(content) == most:  # too long in any encoding, and perhaps cut inside a character
        return "?" * most
    try:
        return decode(content)
    except Unreadable as error:
        raise InputError(f"Standard input cannot be read: {error}.") from None


def _approve(command: str) -> bool:
    if not _at_keyboard():
        return False
    tell(f"{command}\nRun this command? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def _stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C is Stop, and keeps what was found. A second one ends the program."""
    stop = threading.Event()

    def interrupted(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, before)
