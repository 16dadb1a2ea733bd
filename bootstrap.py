"""What `run` and `run.cmd` do: bring .venv up to date, then start the app or the tests.

Only the standard library is used, and all that it prints goes to standard error.
"""

import ctypes
import hashlib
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
CPU_INFO = Path("/proc/cpuinfo")
WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"  # llama-cpp-python's own prebuilt wheels
# Those for which every pin has a wheel: see .ci/check-wheels.
VERSIONS: tuple[str, ...] = ("3.14", "3.13", "3.12", "3.11")
if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
    VERSIONS = VERSIONS[1:]  # ONNX Runtime
HAS_WHEELS = (
    "import sys, sysconfig; "
    f"sys.exit('%d.%d' % sys.version_info[:2] not in {VERSIONS} or sys.maxsize < 2**32 "
    "or bool(sysconfig.get_config_var('Py_GIL_DISABLED')))"
)
GET_A_PYTHON = f"Install a 64-bit Python {VERSIONS[-1]} to {VERSIONS[0]} (https://www.python.org/downloads/)"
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


def pip_install(*arguments: str | Path) -> bool:
    # The requirements files are complete, so there is nothing to resolve.
    options = ("--quiet", "--no-deps", "--disable-pip-version-check", "--no-input")
    return succeeds(PYTHON, "-m", "pip", "install", *options, *arguments)


def has_wheels(*python: str | Path) -> bool:
    return succeeds(*python, "-c", HAS_WHEELS, silent=True)


def best_python() -> tuple[str, ...] | None:
    """The command of a Python that our pins have wheels for: this one, or else the newest."""
    others = [("py", f"-{version}") if WINDOWS else (f"python{version}",) for version in VERSIONS]
    return next((python for python in [(sys.executable,), *others] if has_wheels(*python)), None)


def outdone() -> bool:
    """Whether .venv was made with a Python that lacks wheels, and one that has them has appeared since."""
    return not has_wheels(PYTHON) and best_python() is not None


def create_environment() -> None:
    """Keep .venv if it works. One that was moved, half made or left without its Python does not."""
    home = VENV / "made-for"
    moved = home.exists() and home.read_bytes() != os.fsencode(ROOT)
    works = succeeds(PYTHON, "-c", "import sys, pip; sys.exit(sys.version_info < (3, 11))", silent=True)
    if moved or not works or outdone():
        if not (python := best_python()):
            say(
                f"Some packages have no wheels for this Python, and must be compiled. Better: {GET_A_PYTHON}."
            )
        say(f"Creating {VENV}")
        if not succeeds(*python or [sys.executable], "-m", "venv", "--clear", VENV):
            hint = " On Debian and Ubuntu: sudo apt install python3-venv" * (platform.system() == "Linux")
            sys.exit(f"Python's venv module could not create {VENV}.{hint}")
    home.write_bytes(os.fsencode(ROOT))


def lacks_avx2() -> bool:
    """The prebuilt wheels for x86 need it, and would crash only once a model has been downloaded."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    if sys.platform == "win32":
        return not ctypes.windll.kernel32.IsProcessorFeaturePresent(40)  # PF_AVX2_INSTRUCTIONS_AVAILABLE
    if platform.system() == "Darwin":
        return subprocess.getoutput("/usr/sbin/sysctl -n hw.optional.avx2_0") != "1"
    return CPU_INFO.exists() and "avx2" not in CPU_INFO.read_text().split()


def lacks_visual_cpp() -> bool:
    system = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")
    return WINDOWS and not all((system / name).exists() for name in ("msvcp140.dll", "vcomp140.dll"))


def check_machine() -> None:
    """What would stop the engine is named before anything is downloaded."""
    if lacks_visual_cpp():
        sys.exit(
            "Microsoft's Visual C++ Redistributable is missing. "
            "Install it (https://aka.ms/vs/17/release/vc_redist.x64.exe), then run this again."
        )
    if lacks_avx2():
        say("This processor has no AVX2, which the prebuilt llama-cpp-python needs. Answers will be slow.")
        need_compiler()


def has_compiler() -> bool:
    if WINDOWS and Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio").is_dir():
        return True
    if platform.system() == "Darwin":  # its c++ is a stub until the tools are installed
        return succeeds("xcode-select", "--print-path", silent=True)
    return "CXX" in os.environ or any(shutil.which(name) for name in ("c++", "g++", "clang++", "cl"))


def need_compiler() -> None:
    if not has_compiler():
        remedy = GET_A_COMPILER.get(platform.system(), "Install one")
        sys.exit(
            f"llama-cpp-python must be compiled, and there is no C++ compiler. {remedy}, then run this again."
        )


def engine_works(pin: str, silent: bool = True) -> bool:
    check = f"import llama_cpp; assert llama_cpp.__version__ == {pin.partition('==')[2]!r}"
    return succeeds(PYTHON, "-c", check, silent=silent)


def wheel_indexes() -> list[str]:
    if os.environ.get("QA_BUILD_FROM_SOURCE", "0") not in ("", "0") or lacks_avx2():
        return []
    if chosen := os.environ.get("QA_WHEEL_INDEX"):
        return [chosen]
    # Both indexes' Apple wheels use Metal, and the first has been published corrupt.
    apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return [f"{WHEELS}/metal", f"{WHEELS}/cpu"] if apple else [f"{WHEELS}/cpu"]


def install_engine(pin: str) -> None:
    """PyPI has only the source of llama-cpp-python, so try its makers' wheels before compiling."""
    for index in wheel_indexes():
        say("Fetching the prebuilt llama-cpp-python")
        prebuilt = ("--only-binary", ":all:", "--index-url", index, "--retries", "1", "--timeout", "20")
        if pip_install("--force-reinstall", *prebuilt, pin) and engine_works(pin, silent=False):
            return
        say("That wheel cannot be used, for the reason above. Trying another way.")
    need_compiler()
    say("Compiling llama-cpp-python. This happens once, and takes up to 10 minutes on two cores.")
    if not pip_install("--force-reinstall", pin):
        sys.exit("llama-cpp-python could not be compiled. The cause is above; mend it and run this again.")


def install(name: str) -> None:
    """Install a requirements file and the project, unless that was done and neither has changed."""
    requirements = (ROOT / name).read_text(encoding="utf-8")
    state = os.fsencode(ROOT) + requirements.encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp, digest = VENV / f"{name}.installed", hashlib.sha256(state).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest and not outdone():
        return
    check_machine()
    create_environment()
    say(f"Installing {name}. This takes a minute or two.")
    before, engine, after = re.split(r"^(llama-cpp-python==\S+)", requirements, flags=re.MULTILINE)
    others = VENV / "all-but-the-engine.txt"
    others.write_text(before + after, encoding="utf-8")
    if not (pip_install("--requirement", others) and pip_install("--editable", ROOT)):
        remedy = "The cause is above; mend it" if has_wheels(PYTHON) else GET_A_PYTHON
        sys.exit(f"The installation failed. {remedy} and run this again.")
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
