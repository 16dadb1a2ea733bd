"""One folder in which the assistant may save files, read them and run commands that the user approves."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from langchain_core.tools import BaseTool

from question_answering.errors import InputError, ToolError, Unreadable
from question_answering.evidence.source import Findings, Source
from question_answering.files.readers import explaining
from question_answering.files.readers.text import decode
from question_answering.messages import say
from question_answering.research.desk import CommandFailed, list_files, uploads
from question_answering.run import Run, current_run
from question_answering.settings import Settings
from question_answering.tools import sandbox
from question_answering.tools.approval import require_approval
from question_answering.tools.python_repl import transcript
from question_answering.traits import Traits, make_tool

MAX_FILE_BYTES = 1_000_000
# A running command could swap a path for a link between our check and our use of it.
_ONE_AT_A_TIME = threading.Lock()
_SAVED: WeakKeyDictionary[Run, dict[Path, bytes]] = WeakKeyDictionary()


def build(settings: Settings) -> list[BaseTool]:
    if not settings.personal:
        raise InputError(
            "The workspace is only for your own computer: start the app with ./run, or set QA_PERSONAL=1."
        )
    tools = [make_tool("save_file", save_file, _SAVE_FILE), make_tool("read_file", read_file, _READ_FILE)]
    return tools if sandbox.probe() else [make_tool("terminal", terminal, _TERMINAL), *tools]


_TERMINAL = Traits(
    outside=False,
    examples=(
        "Run count.py in the terminal",
        "List the files in the workspace",
        "방금 만든 스크립트 실행해줘",
    ),
    argument_examples=(
        ("Run count.py", '{"command": "python3 count.py"}'),
        ("작업 폴더에 어떤 파일이 있어?", '{"command": "ls -l"}'),
    ),
)
_SAVE_FILE = Traits(
    outside=False,
    examples=(
        "Write a script that prints squares and save it",
        "Make a web page with a greeting",
        "이 목록을 todo.txt로 저장해줘",
    ),
    argument_examples=(
        (
            "Save a script that prints squares",
            r'{"path": "squares.py", "text": "for n in range(5):\n    print(n * n)\n"}',
        ),
        ("우유, 달걀을 장보기.txt로 저장해줘", r'{"path": "장보기.txt", "text": "우유\n달걀\n"}'),
    ),
)
_READ_FILE = Traits(
    outside=False,
    examples=("Show me the file you saved", "What is in squares.py?", "아까 저장한 파일 열어줘"),
    argument_examples=(
        ("What is in squares.py?", '{"path": "squares.py"}'),
        ("장보기.txt 내용 보여줘", '{"path": "장보기.txt"}'),
    ),
)


def terminal(command: str) -> Findings:
    """Run a shell command in the workspace folder."""
    folder = _folder()
    if not command.replace("\n", "").replace("\t", "").isprintable() or not command.strip():
        raise ToolError("The command is empty, or holds characters that cannot be shown for approval.")
    require_approval(command)
    with _ONE_AT_A_TIME, _with_uploads(folder) as lent:
        status, output = sandbox.run_command(command, folder, lent)
    if status:
        raise CommandFailed(status, output)
    return replace(transcript(f"$ {command}", output or "(no output)"), value=output)


def save_file(path: str, text: str) -> Findings:
    """Save text, a program or a web page as a file in the workspace folder."""
    data = text.encode(errors="replace")
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(f"{path} was not saved: the limit is {MAX_FILE_BYTES:,} bytes.")
    saved = _SAVED.setdefault(current_run(), {})
    with _inside(path) as file:
        replaces = file.exists()
        # Nothing is lost by mending what this very run wrote.
        is_draft = replaces and file in saved and file.read_bytes() == saved[file]
        hides = not replaces and file.parent == _folder() and file.name in uploads()
    if hides:
        require_approval(f"save_file: use a new {path!r} here in place of your upload")
    elif replaces and not is_draft:
        require_approval(f"save_file: replace {path!r}")
    with _inside(path) as file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        saved[file] = data
    wording = "Replaced {path} ({size} bytes)." if replaces else "Saved {path} ({size} bytes)."
    return Findings(value=path, report=say(wording, path=path, size=f"{len(data):,}"))


def read_file(path: str) -> Findings:
    """Read a text file from the workspace folder."""
    with _inside(path) as own:
        file = uploads().get(path, own) if _is_free(own) else own
        if not file.exists():
            names = [*(str(other.relative_to(_folder())) for other in list_files(_folder())), *uploads()][:20]
            raise ToolError(f"There is no file {path}. The workspace holds: {', '.join(names) or 'nothing'}.")
        if file.stat().st_size > MAX_FILE_BYTES:
            raise Unreadable(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
        data = file.read_bytes()
    with explaining(path):
        return Findings(sources=(Source(path, "", decode(data), private=True),))


@contextmanager
def _with_uploads(folder: Path) -> Iterator[dict[str, Path]]:
    """The uploads that no file of the workspace hides. Each is mounted on an empty file, which then goes."""
    lent = {name: path for name, path in uploads().items() if _is_free(folder / name)}
    try:
        yield lent
    finally:
        for name in lent:
            if _is_free(folder / name):
                (folder / name).unlink(missing_ok=True)


def _is_free(path: Path) -> bool:
    """An empty file may be one that a crash left behind."""
    return not path.is_symlink() and (not path.exists() or (path.is_file() and not path.stat().st_size))


def _folder() -> Path:
    folder = current_run().options.workspace
    if folder is None:
        raise ToolError("This conversation has no workspace folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


@contextmanager
def _inside(path: str) -> Iterator[Path]:
    folder = _folder()
    try:
        with _ONE_AT_A_TIME:
            file = (folder / path.removeprefix("/workspace/")).resolve()
            if not file.is_relative_to(folder):
                raise ToolError(f"{path} is outside the workspace. Use a plain name such as notes.txt.")
            if file.exists() and not file.is_file():
                raise ToolError(f"{path!r} is not an ordinary file.")
            yield file
    except (OSError, ValueError, RuntimeError) as error:  # also a NUL in the name, or links in a loop
        reason = getattr(error, "strerror", None) or "it is not a usable name"
        raise ToolError(f"{path!r} cannot be opened: {reason}.") from None
