"""Work in the workspace: plan, write, run, read the error, mend and run again.

The model writes files and commands. The reply is a record, made by code, of what became of them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from langchain_core.tools import BaseTool

from question_answering.answers.answer import Answer, Part, without_marks
from question_answering.asking import Lines, OneOf
from question_answering.errors import MalformedReply, OutOfBudget, Stopped, ToolError, Unreadable
from question_answering.events import Outcome, Progress, Thought
from question_answering.evidence.source import Findings
from question_answering.evidence.words import mentions
from question_answering.files.readers.decoding import decode_and_tell
from question_answering.messages import say, translate_finished
from question_answering.prompts import jobs as prompts
from question_answering.prompts.jobs import (
    ANSWER,
    CODER,
    COPY,
    FOREMAN,
    NOTHING,
    PROGRAM,
    RECEIVER,
    RUN,
    SHOW,
    WRITE,
)
from question_answering.request import ON_FILES, Request, Task
from question_answering.research.desk import CommandFailed, Refused, fenced, list_files, uploads
from question_answering.research.routing import first_tool
from question_answering.research.toolbox import Toolbox
from question_answering.run import current_run, encodable
from question_answering.traits import traits_of

Action = tuple[str, str]  # a verb, and its file or command

TOOLS = ("save_file", "read_file", "terminal")
MOST_RUNS = 3  # of one program
_FILE_TOKENS, _SHOWN_CHARS, _LISTED = 1500, 4000, 20
_PROGRAMS = {".py": "python", ".sh": "bash", ".js": "javascript"}
_ACTION = rf"({WRITE}|{COPY}|{SHOW})\[[^\n\]`]{{1,100}}\]|{RUN}\[[^\n]{{1,300}}\]"
_PLAN = Lines((f"{_ACTION}|{NOTHING}", _ACTION, _ACTION, _ACTION))
_GROUPED = re.compile(
    r"(?<![^\s$€£₩¥])(?:\d{1,2}(?:,\d{3})+|\d{3}(?:,\d00)(?:,000)*)(?![\d\])]|,\d)"
)  # not 120,180
_BLOCK = re.compile(r"^(`{3,})[\w+#-]*[ \t]*\n(.*?)\n?^\1[ \t]*$", re.DOTALL | re.MULTILINE)
# Without a workspace, "write a script and run it" or "now sort it" would be one of these.
_ON_CODE = (Task.OPERATE, Task.WRITE, Task.EDIT, Task.REWORK)


def plan_for(request: Request, tools: Mapping[str, BaseTool]) -> list[Action]:
    """Nothing, unless the request is one for the workspace."""
    if not (TOOLS[0] in tools and traits_of(tools[TOOLS[0]]).built_in and current_run().options.workspace):
        return []
    reply, own = _last_reply(), _own_files()
    discussed = [name for name in own if _code(name) in reply]
    if not (_may_be_code(request) or (discussed and request.task is Task.CHAT)):
        return []
    if any(not (traits := traits_of(tool)).built_in and not traits.searches for tool in tools.values()):
        chosen = first_tool(request, tools) if request.task is Task.OPERATE else None
        if chosen and not traits_of(chosen).built_in:
            return []
    names = sorted(_files(), key=lambda name: not (name in discussed or _is_meant(name, request)))
    about = f"about {', '.join(discussed[:3])}" if discussed else "code" if _BLOCK.search(reply) else "text"
    lines = [f"Files: {', '.join(names[:_LISTED]) or 'none'}", *[f"Last reply: {about}"] * bool(reply)]
    asked = _BLOCK.sub("(code)", request.message)[:800]
    try:
        planned = current_run().model.ask(FOREMAN, "\n".join([*lines, f"Request: {asked}"]), _PLAN).text
    except MalformedReply:  # a model with no grammar may simply reply to the message
        return []
    steps = (line.removesuffix("]").partition("[") for line in dict.fromkeys(planned.split("\n")))
    plan = [(verb, target.strip()) for verb, _, target in steps]
    # A poem or a letter belongs in the reply, unless a file was asked for.
    is_wanted = request.task is Task.OPERATE or any(
        verb == RUN or _is_program(name) or name in discussed or name in request.message
        for verb, name in plan
    )
    return plan if is_wanted and plan[0][0] != NOTHING else []


def _may_be_code(request: Request) -> bool:
    """A figure from a file has better tools, unless a program is what was asked for."""
    if request.task not in ON_FILES | {Task.CALCULATE}:
        return request.task in _ON_CODE
    with suppress(MalformedReply):
        return (
            current_run().model.ask(RECEIVER, request.message[:600], OneOf((PROGRAM, ANSWER))).text == PROGRAM
        )
    return False


def carry_out(plan: Sequence[Action], request: Request, toolbox: Toolbox) -> Iterator[Part]:
    """The reply comes at the end, so that the steps stay on show while the user is asked to approve."""
    work = _Work(request, toolbox)
    try:
        work.follow(plan)
    except (Stopped, OutOfBudget):
        yield work.tell
        raise
    yield work.tell


@dataclass(slots=True)
class _Work:
    request: Request
    toolbox: Toolbox
    saved: dict[str, str] = field(default_factory=dict)  # each file's last text
    told: list[str] = field(default_factory=list)  # paragraphs on all else that happened
    shown: list[Findings] = field(default_factory=list)
    turns: dict[str, list[str]] = field(default_factory=dict)  # with the coder, by file
    value: str | None = None
    left: list[Action] = field(default_factory=list)
    has_failed: bool = False

    def follow(self, plan: Sequence[Action]) -> None:
        do = {WRITE: self._write, COPY: self._copy, RUN: self._run, SHOW: self._show}
        self.left = list(plan)
        while self.left and not self.has_failed:
            verb, target = self.left[0]
            try:
                do[verb](target)
            except ToolError as error:
                self._fail(f"{_code(target)}: {translate_finished(str(error), self.request.language)}")
            del self.left[0]

    def tell(self, answer: Answer) -> None:
        for name, text in self.saved.items():
            answer.paragraph(say("I saved {name}:", name=_code(name)))
            answer.paragraph(_excerpt(text))
        for source in (source for findings in self.shown for source in findings.sources):
            answer.paragraph(f"{_code(source.title)} {answer.cite(source, source.text[:300])}")
            answer.paragraph(_excerpt(source.text))
        for paragraph in self.told:
            answer.paragraph(paragraph)
        if self.left:
            answer.paragraph(say("Not done: {actions}", actions=", ".join(_code(t) for _, t in self.left)))
        if self.value and self.saved and _doubt(self.value):
            answer.paragraph(say("It counted nothing, which may be a mistake in the program."))
        answer.short = self.value or None
        if self.has_failed:
            answer.status = "not_found"

    def _fail(self, *paragraphs: str) -> None:
        self.told += paragraphs
        self.has_failed = True

    def _use(self, tool: str, **arguments: str) -> Findings:
        """Not `Toolbox.call`, which runs nothing twice and does not tell a refusal from a failure."""
        step, output = self.toolbox.start(tool, "\n".join(arguments.values())), ""
        outcome: Outcome = "failed"
        try:
            findings: Findings = self.toolbox.tools[tool].invoke(arguments)
            output, outcome = (findings.value if tool == "terminal" else None) or str(findings), "ok"
        except ToolError as error:
            output = str(error)
            raise
        finally:
            self.toolbox.finish(step, encodable(output), outcome)
        return findings

    def _show(self, name: str) -> None:
        self.shown.append(self._use("read_file", path=name))

    def _save(self, name: str, text: str) -> None:
        self._use("save_file", path=name, text=text.rstrip("\n") + "\n")
        self.saved[name] = text

    def _copy(self, name: str) -> None:
        pasted, reply = _BLOCK.search(self.request.message), _last_reply()
        if block := pasted or (_BLOCK.search(reply) if _is_program(name) else None):
            self._save(name, block[2])
        elif reply and PurePath(name).suffix in (".md", ".txt"):
            self._save(name, without_marks(reply) if "```" not in reply else reply)
        else:
            self._write(name)

    def _write(self, name: str) -> None:
        self.turns[name] = [_briefing(self.request, name)]
        self._save(name, self._compose(name))

    def _compose(self, name: str) -> str:
        run, turns, suffix = self.toolbox.run, self.turns[name], PurePath(name).suffix
        self.toolbox.spend_step()
        run.emit(Progress(say("Writing {name}", name=name)))
        lead, pieces = f"```{_PROGRAMS.get(suffix) or suffix[1:] or 'txt'}\n", list[str]()

        def has_ended(piece: str) -> bool:
            pieces.append(piece)
            return suffix != ".md" and "\n```" in "".join(pieces[-8:])  # Markdown has blocks of its own

        reply = run.model.ask(CODER, turns, max_tokens=_FILE_TOKENS, lead=lead, on_text=has_ended)
        text, closed, rest = (str.rpartition if suffix == ".md" else str.partition)(reply.text, "\n```")
        text = text if closed else text or rest
        if (reply.cut and not closed) or not text.strip("`\n "):
            raise ToolError(say("The model did not finish writing it, so that was not saved."))
        turns.append(f"{lead}{text}\n```")
        return text

    def _run(self, command: str) -> None:
        program = next((n for n in _own_files() if _is_program(n) and _names(command, n)), None)
        for attempt in range(1, MOST_RUNS + 1):
            before, said = _stamps(), len(self.told)
            fault = self._try(command, program)
            if made := [name for name, stamp in _stamps().items() if before.get(name) != stamp]:
                self.told.append(say("It wrote {names}.", names=", ".join(map(_code, made[:_LISTED]))))
            elif self.value is not None and program in self.turns and attempt == 1:
                fault = _doubt(self.value)
            if not (fault and program and attempt < MOST_RUNS and self._mend(program, fault)):
                return
            # What the failed run printed is in the steps. What it wrote is still there.
            self.told[said : len(self.told) - bool(made)] = [
                say("Run {n} went wrong, so I changed {name}.", n=attempt, name=_code(program))
            ]
            self.has_failed = False

    def _try(self, command: str, program: str | None) -> str:
        """Returns the error, if it is one that a change to the program might mend."""
        self.value, shown = None, _code(command)
        try:
            self.value = self._execute(command, program)
        except Refused:
            raise
        except ToolError as error:
            if "terminal" not in self.toolbox.tools and not self._runs_in_monty(program):
                raise
            output = (error.output if isinstance(error, CommandFailed) else "") or str(error)
            self._fail(say("I ran {command}, and it failed:", command=shown), fenced(output))
            return output[-600:]
        if self.value:
            self.told += [say("I ran {command}. It printed:", command=shown), fenced(self.value)]
        else:
            self.told.append(say("I ran {command}. It printed nothing.", command=shown))
        return ""

    def _runs_in_monty(self, program: str | None) -> bool:
        return "python_repl" in self.toolbox.tools and (program or "").endswith(".py")

    def _execute(self, command: str, program: str | None) -> str:
        if "terminal" in self.toolbox.tools:
            return self._use("terminal", command=command).value or ""
        if not (program and self._runs_in_monty(program)):
            raise ToolError(
                say("This was not run: there is no terminal here. The Python tool can run simple programs.")
            )
        findings = self._use("python_repl", code=_text_of(_own_files()[program]))
        self.told += findings.notes if findings.value else ()
        return findings.value or ""

    def _mend(self, name: str, error: str) -> bool:
        old = self.saved.get(name) or _text_of(_own_files().get(name)).rstrip("\n")
        turns = self.turns.setdefault(name, [_briefing(self.request, name, whole=False), fenced(old)])
        turns.append(prompts.diagnosing(error))
        run = self.toolbox.run
        reply = run.model.ask(
            CODER, turns, max_tokens=90, lead=prompts.CAUSE, on_text=lambda piece: "\n" in piece
        )
        cause = f"{prompts.CAUSE} {reply.text.strip()}".splitlines()[0]
        run.emit(Thought(cause))
        turns += [cause, prompts.mending(name)]
        try:
            if (new := self._compose(name)) != old:
                self._save(name, new)
        except ToolError as failure:
            self.told.append(f"{_code(name)}: {translate_finished(str(failure), self.request.language)}")
            return False
        return new != old


def _doubt(output: str) -> str:
    """A new program that fails without an error mostly prints nothing, or counts nothing."""
    if not output:
        return prompts.PRINTED_NOTHING
    figures = re.findall(r"\d+", output)
    is_empty = (len(figures) > 1 and not any(figure.strip("0") for figure in figures)) or output in (
        "[]",
        "{}",
    )
    return prompts.found_nothing(output[:300]) if is_empty else ""


def _briefing(request: Request, name: str, *, whole: bool = True) -> str:
    """What the coder needs: how the files in question start, the last exchange, and the file as it is."""
    run, files, reply = current_run(), _files(), _last_reply()
    others = [other for other in files if other != name]
    meant = [other for other in others if _is_meant(other, request)]
    lines = [_opening(other, files[other]) for other in (meant or others[-2:] * _is_program(name))[:4]]
    old = _text_of(files.get(name)).rstrip("\n")
    if reply:
        asked = next((turn.text for turn in reversed(run.history) if turn.type == "human"), "")
        lines += [f"Earlier request: {asked[:400]}", f"Earlier reply: {reply.replace(old, '')[:1200]}"]
    if old and whole:
        if len(old) > 3 * _FILE_TOKENS:
            raise ToolError(say("It is too long for the model to write again, so it was not changed."))
        lines.append(f"{name} is now:\n{fenced(old)}")
    # A small model miscopies a figure from which it has to drop the commas.
    wanted = (
        _GROUPED.sub(lambda n: n[0].replace(",", ""), request.message)
        if _is_program(name)
        else request.message
    )
    return "\n".join(filter(None, [*lines, f"Request: {wanted}", run.options.instructions, f"Write {name}."]))


def _opening(name: str, path: Path) -> str:
    with suppress(OSError, Unreadable), path.open("rb") as file:
        data = file.read(4096)
        if b"\0" not in data:
            text, guessed = decode_and_tell(data.rpartition(b"\n")[0] or data)
            encoding = "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else guessed.lower()
            start = "\n".join(line[:160] for line in text.splitlines()[:10])[:440]
            return f"{name}{f' (encoding {encoding})' * bool(encoding)} starts:\n{start}"
    return f"{name} is not text."


def _text_of(path: Path | None) -> str:
    if path is None:
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(10**6)


def _own_files() -> dict[str, Path]:
    folder = (current_run().options.workspace or Path()).resolve()
    return {encodable(path.relative_to(folder).as_posix()): path for path in list_files(folder)}


def _files() -> dict[str, Path]:
    return uploads() | _own_files()


def _stamps() -> dict[str, int]:
    return {name: path.stat().st_mtime_ns for name, path in _own_files().items()}


def _is_meant(name: str, request: Request) -> bool:
    attached = current_run().options.attached
    return mentions(request.message, PurePath(name).stem) or any(path.name == name for path in attached)


def _is_program(name: str) -> bool:
    return PurePath(name).suffix in _PROGRAMS


def _names(command: str, program: str) -> bool:
    """Whether the command runs the program, as opposed to moving or printing it."""
    return bool(re.match(rf"((python[\d.]*|bash|sh|node) +|\./)['\"]?(\./)?{re.escape(program)}\b", command))


def _last_reply() -> str:
    return next((turn.text for turn in reversed(current_run().history) if turn.type == "ai"), "")


def _code(text: str) -> str:
    ticks = "`" + max(["", *re.findall("`+", text)], key=len)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def _excerpt(text: str) -> str:
    return fenced(text[:_SHOWN_CHARS].rstrip("\n") + "\n…" * (len(text) > _SHOWN_CHARS))
