"""Runs a shell command inside bubblewrap: one writable folder, no network, and limits."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from question_answering.errors import ToolError
from question_answering.run import Run, current_run, running

MAX_SECONDS = 30.0
MAX_MEMORY_MB = 1024
MAX_PROCESSES = 64
MAX_FOLDER_MB = 200
MAX_FILES = 10_000
MAX_OUTPUT_BYTES = 4000
_MB = 2**20
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")


def _command_line(command: str, folder: Path, lent: Mapping[str, Path]) -> list[str]:
    python = Path(sys.base_prefix)  # so that there is a Python even where the system has none
    readable = [*_SYSTEM, str(python / "bin"), str(python / "lib")]
    return [
        *(shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user", "--disable-userns"),
        *("--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *("--size", str(MAX_FOLDER_MB * _MB), "--tmpfs", "/tmp"),
        *(word for path in readable for word in ("--ro-bind-try", path, path)),
        *("--proc", "/proc", "--dev", "/dev", "--bind", str(folder), "/workspace", "--chdir", "/workspace"),
        *(word for name, path in lent.items() for word in ("--ro-bind-try", str(path), f"/workspace/{name}")),
        *("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
        *("--setenv", "PATH", f"/usr/local/bin:/usr/bin:/bin:{python / 'bin'}"),
        *("--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8"),
        *("--setenv", "PYTHONDONTWRITEBYTECODE", "1"),
        *("prlimit", f"--data={MAX_MEMORY_MB * _MB}", f"--fsize={MAX_FOLDER_MB * _MB}", "--core=0"),
        *(f"--nproc={4 * MAX_PROCESSES}", "sh", "-c", command),
    ]


def run_command(command: str, folder: Path, lent: Mapping[str, Path]) -> tuple[int, str]:
    """The exit status and the end of the output. Whatever the command started ends with it.

    The `lent` files appear in the folder under these names, and cannot be changed.
    """
    run = current_run()
    run.check()
    ends = time.monotonic() + MAX_SECONDS
    bytes_before, files_before = _contents(
        folder
    )  # a full folder must still allow the command that empties it
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            _command_line(command, folder, lent),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={},
        )
        try:
            while process.poll() is None:
                run.check()
                size, files = _contents(folder)
                if size > max(bytes_before, MAX_FOLDER_MB * _MB) or files > max(files_before, MAX_FILES):
                    raise ToolError(
                        f"Stopped: the workspace holds {MAX_FOLDER_MB} MB and {MAX_FILES:,} files."
                    )
                if time.monotonic() > ends:
                    raise ToolError(f"Stopped: a command may run for {MAX_SECONDS:g} seconds.")
                _check_processes(process)
                time.sleep(0.05)
        finally:
            if process.poll() is None:
                process.kill()
                process.wait()
        skipped = output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
        text = output.read().decode(errors="replace").rstrip()
    if process.returncode in (-9, 128 + 9):  # SIGKILL, and not ours
        text += "\n[The command was killed, most likely because the computer ran out of memory]"
    return process.returncode, f"[{skipped:,} earlier bytes left out]\n{text}" if skipped else text


def _check_processes(process: psutil.Process) -> None:
    """The kernel's limits hold for each process alone, so the total is watched from outside."""
    with suppress(psutil.Error):  # one of them has just ended
        family = process.children(recursive=True)
        if len(family) > MAX_PROCESSES or sum(one.memory_info().rss for one in family) > MAX_MEMORY_MB * _MB:
            raise ToolError(
                f"Stopped: a command may use {MAX_PROCESSES} processes and {MAX_MEMORY_MB} MB of memory."
            )


def _contents(folder: Path) -> tuple[int, int]:
    size = count = 0
    for parent, folders, files in os.walk(folder):
        count += len(folders) + len(files)
        for name in files:
            with suppress(OSError):
                size += Path(parent, name).lstat().st_size
    return size, count


@cache
def probe() -> str | None:
    """Why there is no terminal on this computer, or None if there is one."""
    if not shutil.which("bwrap"):
        return "The terminal needs bubblewrap 0.8 or later, on Linux: install the bubblewrap package."
    try:
        with tempfile.TemporaryDirectory() as folder, running(Run()):
            status, output = run_command("true", Path(folder), {})
    except (OSError, ToolError) as error:
        status, output = 1, str(error)
    return (
        f"bubblewrap does not start ({output}). It needs version 0.8 and user namespaces." if status else None
    )
