"""What `run` and `run.cmd` do: bring .venv up to date, then start the app or the tests.

Only the standard library is used, and all that it prints goes to standard error.
"""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
WINDOWS = os.name == "nt"
SCRIPTS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = SCRIPTS / ("python.exe" if WINDOWS else "python")
WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"  # llama-cpp-python's own prebuilt wheels
GET_A_COMPILER = {
    "Linux": "Install g++ (Debian and Ubuntu: sudo apt install build-essential)",
    "Darwin": "Install Apple's compiler (xcode-select --install)",
    "Windows": 'Install Visual Studio Build Tools with "Desktop development with C++"',
}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: str | Path, silent: bool = False) -> bool:
    output = subprocess.DEVNULL if silent else sys.stderr
    try:
        return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) == 0
    except OSError:
        return False


def pip_install(*arguments: str | Path, silent: bool = False) -> bool:
    # The requirements files are complete, so there is nothing to resolve.
    options = ("--quiet", "--no-deps", "--disable-pip-version-check", "--no-input")
    return succeeds(PYTHON, "-m", "pip", "install", *options, *arguments, silent=silent)


def create_environment() -> None:
    """Keep .venv if it works. One that was moved, half made or left without its Python does not."""
    home = VENV / "made-for"
    moved = home.exists() and home.read_bytes() != os.fsencode(ROOT)
    if moved or not succeeds(
        PYTHON, "-c", "import sys, pip; sys.exit(sys.version_info < (3, 11))", silent=True
    ):
        say(f"Creating {VENV}")
        if not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
            hint = (
                "" if importlib.util.find_spec("ensurepip") else " Install it: sudo apt install python3-venv"
            )
            sys.exit(f"Python's venv module could not create {VENV}.{hint}")
    home.write_bytes(os.fsencode(ROOT))


def has_compiler() -> bool:
    if WINDOWS and Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio").is_dir():
        return True
    if platform.system() == "Darwin":  # its c++ is a stub until the tools are installed
        return succeeds("xcode-select", "--print-path", silent=True)
    return "CXX" in os.environ or any(shutil.which(name) for name in ("c++", "g++", "clang++", "cl"))


def engine_works(pin: str) -> bool:
    check = f"import llama_cpp; assert llama_cpp.__version__ == {pin.partition('==')[2]!r}"
    return succeeds(PYTHON, "-c", check, silent=True)


def install_engine(pin: str) -> None:
    """PyPI has only the source of llama-cpp-python, so try its makers' wheel before compiling."""
    if os.environ.get("QA_BUILD_FROM_SOURCE", "0") in ("", "0"):
        apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")
        index = os.environ.get("QA_WHEEL_INDEX") or f"{WHEELS}/{'metal' if apple else 'cpu'}"
        say("Fetching the prebuilt llama-cpp-python")
        prebuilt = ("--only-binary", ":all:", "--index-url", index, "--retries", "1", "--timeout", "20")
        if pip_install("--force-reinstall", *prebuilt, pin, silent=True) and engine_works(pin):
            return
        say("No prebuilt wheel that works on this machine could be fetched.")
    if not has_compiler():
        remedy = GET_A_COMPILER.get(platform.system(), "Install one")
        sys.exit(
            f"llama-cpp-python must be compiled, and there is no C++ compiler. {remedy}, then run this again."
        )
    say("Compiling llama-cpp-python. This happens once, and takes up to 10 minutes on two cores.")
    if not pip_install("--force-reinstall", pin):
        sys.exit("llama-cpp-python could not be compiled. The cause is above; mend it and run this again.")


def install(name: str) -> None:
    """Install a requirements file and the project, unless that was done and neither has changed."""
    requirements = (ROOT / name).read_text(encoding="utf-8")
    state = os.fsencode(ROOT) + requirements.encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp, digest = VENV / f"{name}.installed", hashlib.sha256(state).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    create_environment()
    say(f"Installing {name}. This takes a minute or two.")
    before, engine, after = re.split(r"^(llama-cpp-python==\S+)", requirements, flags=re.MULTILINE)
    others = VENV / "all-but-the-engine.txt"
    others.write_text(before + after, encoding="utf-8")
    if not (pip_install("--requirement", others) and pip_install("--editable", ROOT)):
        sys.exit("The installation failed. The cause is above; mend it and run this again.")
    if not engine_works(engine):
        install_engine(engine)
    stamp.write_text(digest)


def become(program: Path, *arguments: str) -> NoReturn:
    os.environ["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"
    if WINDOWS:  # it has no exec; Ctrl+C reaches the child by itself
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *arguments]))
    os.execv(program, [str(program), *arguments])


def main(arguments: list[str]) -> NoReturn:
    if arguments[:1] == ["test"]:
        install("requirements-dev.txt")
        os.chdir(ROOT)
        become(PYTHON, "-m", "pytest", *arguments[1:])
    install("requirements.txt")
    become(SCRIPTS / "question-answering", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to go on.")
