"""The `question-answering` command. Each command imports what it needs, so that `--help` is quick."""

import errno
import io
import os
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from question_answering.errors import InputError, QAError
from question_answering.strategies.registry import STRATEGIES

if TYPE_CHECKING:
    from question_answering.settings import Settings

# Windows reports a closed pipe as EINVAL.
_OUTPUT_FAULTS = {errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO, errno.EINVAL}

# Plain help: Rich's takes longer to import than all the rest.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
models = typer.Typer(no_args_is_help=True, help="List and download models.")
app.add_typer(models, name="models")

Model = Annotated[
    str | None, typer.Option(help="A GGUF file, a catalog name, ollama:NAME or a server's URL.")
]
Strategy = Annotated[str | None, typer.Option(help=f"How to research: {', '.join(STRATEGIES)}.")]
Tools = Annotated[str | None, typer.Option(help='Tool names with commas between, or "" for none.')]


@app.callback(invoke_without_command=True)
def page(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The page's port.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """A research assistant that checks its citations. With no command, it opens the page."""
    if context.invoked_subcommand is None:
        from question_answering.launch import open_page

        open_page(port=port, browser=browser)


@app.command()
def ask(
    question: Annotated[
        list[str] | None, typer.Argument(help="Text that is piped in is added to it, or is the question.")
    ] = None,
    model: Model = None,
    strategy: Strategy = None,
    tools: Tools = None,
    documents: Annotated[
        list[Path] | None, typer.Option(help="A file or folder to search. May be repeated.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
) -> None:
    """Answer one question.

    Exit codes: 0 answered, 1 failed, 2 bad input, 3 unverified, 4 not found, 5 cut short, 130 interrupted.
    """
    from question_answering import terminal

    settings = _settings(personal="1", model=model, strategy=strategy, tools=tools)
    raise typer.Exit(terminal.ask(settings, question or ["-"], documents or [], as_json))


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs QA_API_KEY.")] = "127.0.0.1",
    model: Model = None,
    strategy: Strategy = None,
    tools: Tools = None,
) -> None:
    """Start the HTTP API."""
    from question_answering import terminal
    from question_answering.api import server

    personal = "0" if _settings().api_key else "1"
    settings = _settings(personal=personal, model=model, strategy=strategy, tools=tools)
    terminal.ask_for_contact(settings.tools, settings)
    server.serve(settings, host, port, terminal.load_model, terminal.tell)


@app.command()
def key() -> None:
    """Print the HTTP API's key: QA_API_KEY, or else the one in the data folder's api.key."""
    from question_answering.history.keys import api_key

    print(api_key(_settings()))


@app.command()
def mcp(model: Model = None, strategy: Strategy = None, tools: Tools = None) -> None:
    """Offer research as an MCP tool, over standard input and output."""
    if not find_spec("mcp"):
        from question_answering.settings import extra_advice

        raise InputError(f"The MCP server is not set up. {extra_advice('mcp')}")
    from question_answering.choices import Choices, checked
    from question_answering.mcp_server import create_server
    from question_answering.runner import Runner

    settings = _settings(personal="1", model=model, strategy=strategy, tools=tools)
    checked(Choices(), settings)
    with closing(Runner(settings)) as runner:
        create_server(runner).run()


@app.command()
def doctor() -> None:
    """Check the model, the sandboxes and each service. Exits with 1 if any check fails."""
    from question_answering.doctor import check_all
    from question_answering.terminal import visible

    marks, failed = {True: "ok", False: "FAILED", None: "off"}, False
    for check in check_all(_settings()):
        print(visible(f"{marks[check.ok]:<7}{check.name}: {check.detail}"), flush=True)
        failed |= check.ok is False
    raise typer.Exit(int(failed))


@models.command()
def pull(name: str) -> None:
    """Download a catalog model, and print its path."""
    from question_answering import terminal
    from question_answering.llm import download

    print(download.pull(name, _settings(), terminal.ProgressLines()))


@models.command("list")
def list_models() -> None:
    """Show the catalog, and the model files that are here."""
    from question_answering.llm import catalog, choosing
    from question_answering.terminal import visible

    settings = _settings()
    here, best = choosing.local_models(settings), choosing.recommended(settings)
    for entry in catalog.ENTRIES:
        notes = [choosing.fit(entry, settings).replace("_", " ")]
        notes += ["recommended"] * (entry is best) + ["downloaded"] * (entry.path(settings) in here)
        print(
            f"{entry.name:<16} {catalog.readable_size(entry.size):>7}  {entry.summary} ({', '.join(notes)})"
        )
    for path in here:
        if path.stem not in catalog.CATALOG:
            print(f"{visible(path.name):<16} {catalog.readable_size(path.stat().st_size):>7}  your own file")


def _settings(**flags: str | None) -> "Settings":
    """Flags go through the environment, because the agent and the model read their settings from it."""
    from question_answering.settings import load_settings

    os.environ.update({f"QA_{name.upper()}": value for name, value in flags.items() if value is not None})
    return load_settings()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows, a pipe's own encoding cannot hold every answer
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        try:
            app(prog_name="question-answering")
        finally:
            sys.stdout.flush()
    except QAError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        if error.filename or error.errno not in _OUTPUT_FAULTS:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python tries again as it exits
        if error.errno == errno.EPIPE:  # a reader such as `head` has all that it wants
            sys.exit(1)
        _fail(f"The output cannot be written: {error.strerror}.", 1)


def _fail(message: str, code: int) -> NoReturn:
    from question_answering.terminal import tell

    tell(message)
    sys.exit(code)
