"""Python in pydantic-monty: its own process, with no files or network, and limits on time and memory."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings
from question_answering.messages import say
from question_answering.research.desk import fenced
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.traits import Traits, make_tool

MAX_SECONDS = 5.0
MAX_MEMORY_MB = 128
MAX_PRINTED_BYTES = 1_000_000
MAX_SHOWN_CHARS = 4000
MODULES = (
    "math, statistics, decimal, random, re, json, csv, datetime, itertools, collections, functools, hashlib"
)


def build(settings: Settings) -> list[BaseTool]:
    def python_repl(code: str) -> Findings:
        """Run a short Python program and return what it prints."""
        code = unfenced(code)
        output = run_python(code)
        if not output:
            return Findings(notes=(say("The program ran, but printed nothing."),))
        cut = say(
            "Only the first {shown} of {all} characters are shown.",
            shown=f"{MAX_SHOWN_CHARS:,}",
            all=f"{len(output):,}",
        )
        return transcript(code, output[:MAX_SHOWN_CHARS], (cut,) if len(output) > MAX_SHOWN_CHARS else ())

    traits = Traits(
        outside=False,
        examples=(
            "Run this Python: print(sorted('banana'))",
            "Use code to list the primes below 60",
            "simulate 1000 dice rolls",
            "파이썬으로 이 문자열을 뒤집어줘",
        ),
        argument_examples=(
            ("Reverse the word 'garden' in Python", """{"code": "print('garden'[::-1])"}"""),
            ("40보다 작은 홀수를 코드로 다 더해줘", '{"code": "print(sum(n for n in range(40) if n % 2))"}'),
            (
                "Use code for the median of 8, 3, 5",
                r'{"code": "import statistics\nprint(statistics.median([8, 3, 5]))"}',
            ),
        ),
    )
    tool = make_tool("python_repl", python_repl, traits)
    # A small model forgets to escape a double quote, which ends the JSON string that holds its program.
    tool.description += f"\n\nIt can import only {MODULES}. Write strings in single quotes."
    return [tool]


def transcript(code: str, output: str, notes: tuple[str, ...] = ()) -> Findings:
    report = f"{fenced(code)}\n\n{fenced(output)}"
    return Findings(value=output, working=f"{code}\n→ {output}", report=report, notes=notes)


def unfenced(code: str) -> str:
    block = re.search(r"^```\w*\n(.*?)(?:^```|\Z)", code, re.DOTALL | re.MULTILINE)
    return (block[1] if block else code).strip()


def run_python(code: str) -> str:
    """What the program prints, then the value of its last expression."""
    import psutil
    import pydantic_monty as monty

    run = current_run()
    run.check()
    printed = monty.CollectString(MAX_PRINTED_BYTES)
    limits = monty.ResourceLimits(
        max_feed_duration_secs=min(MAX_SECONDS, run.seconds_left), max_memory=MAX_MEMORY_MB * 2**20
    )
    clock = monty.OSPolicy(datetime=run.now(), sleep="zero")
    try:
        with (
            monty.Monty(max_processes=1, request_timeout=MAX_SECONDS + 2) as pool,
            pool.checkout(limits=limits, os_policy=clock) as session,
            ThreadPoolExecutor(1) as thread,
        ):
            worker = psutil.Process(session.worker_pid or -1)
            job = thread.submit(session.feed_run, code, print_callback=printed)
            while not wait([job], timeout=0.1).done:
                if run.options.stop.is_set():
                    with suppress(psutil.NoSuchProcess):
                        worker.kill()
            run.check()
            last = job.result()
            return (printed.output + ("" if last is None else str(last))).rstrip()
    except monty.MontyError as error:
        raise ToolError(_explain(error.exception())) from None
    except ValueError as error:  # a result that this Python will not print, such as a 10,000-digit number
        raise ToolError(_explain(error)) from None


def _explain(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"The program was stopped: it may run for {MAX_SECONDS:g} seconds."
    if isinstance(error, MemoryError):
        return f"The program was stopped: it may use {MAX_MEMORY_MB} MB of memory and print 1 MB."
    message = f"The program failed with {type(error).__name__}: {str(error)[:300]}"
    if isinstance(error, NameError) and "'input'" in message:
        return f"{message}. Nobody can type into it: put the values in the code."
    if isinstance(error, ImportError | PermissionError):
        return f"{message}. The sandbox has no files or network, and can import only {MODULES}."
    return message


def probe() -> str | None:
    """Why Python cannot run here, or None if it can."""
    try:
        return None if run_python("6 * 7") == "42" else "The Python sandbox gave a wrong result."
    except (ToolError, ImportError, OSError, RuntimeError) as error:
        return f"The Python sandbox does not start ({error}). Reinstall pydantic-monty."
