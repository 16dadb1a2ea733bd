"""The cores and memory that this process may really use, in a container too, and what the engine needs."""

import ctypes
import locale
import math
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import psutil

from question_answering.errors import ModelError
from question_answering.settings import CHECKOUT

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# Streamlit Community Cloud clones an app into this folder, and may show it the whole host's size.
CLOUD_FOLDER, CLOUD_CORES, CLOUD_MEMORY = Path("/mount/src"), 2, 2_700_000_000


def usable_cores() -> int:
    """Physical cores: a second thread on one core only slows a model down."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    limits += _performance_cores() + [CLOUD_CORES] * _on_streamlit_cloud()
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    for folder in _control_groups("cpu"):
        quota = _numbers(folder / "cpu.max")
        quota = quota or _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        if len(quota) == 2:
            limits.append(math.floor(quota[0] / quota[1]))
    return max(1, min(limits))


def usable_memory() -> int:
    """In bytes, whether or not other programs hold some of it now."""
    limits = [psutil.virtual_memory().total, *[CLOUD_MEMORY] * _on_streamlit_cloud()]
    for folder in _control_groups("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limits)


def system_language() -> str:
    """The code of the user's language, or "" if the system names none."""
    named = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not named and sys.platform == "win32":
        named = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return named.partition("_")[0] if "_" in named else ""


def is_intel_mac() -> bool:
    return (platform.system(), platform.machine()) == ("Darwin", "x86_64")


@cache
def check_engine() -> None:
    """Raises if llama.cpp cannot run here, which would otherwise show as a crash after the download."""
    if _lacks_avx2():  # in a process of its own, as the first such instruction ends it
        asking = "import llama_cpp as c; c.llama_backend_init(); print(c.llama_print_system_info())"
        built = subprocess.run([sys.executable, "-c", asking], capture_output=True)
        if built.returncode or b"AVX2 = 1" in built.stdout:
            raise ModelError(
                "This processor has no AVX2, which this build of llama-cpp-python needs. Compile it here: "
                "pip install --force-reinstall --no-deps --no-cache-dir --no-binary llama-cpp-python "
                f"llama-cpp-python=={version('llama-cpp-python')}. Or set QA_MODEL to a model server."
            )
    try:
        import_module("llama_cpp")
    except (ImportError, OSError, RuntimeError) as error:
        remedy = "Microsoft's Visual C++ Redistributable" if platform.system() == "Windows" else "it again"
        raise ModelError(f"llama-cpp-python does not load ({error}). Install {remedy}.") from None


@cache
def _performance_cores() -> list[int]:
    """On Apple silicon, where the rest would have to wait for the efficiency cores."""
    if (platform.system(), platform.machine()) != ("Darwin", "arm64"):
        return []
    count = subprocess.getoutput("/usr/sbin/sysctl -n hw.perflevel0.physicalcpu")
    return [int(count)] if count.isdigit() else []


def _lacks_avx2() -> bool:
    features = import_module("numpy._core._multiarray_umath").__cpu_features__
    return platform.machine().lower() in ("x86_64", "amd64") and not features.get("AVX2", True)


def _on_streamlit_cloud() -> bool:
    return bool(CHECKOUT and CHECKOUT.is_relative_to(CLOUD_FOLDER))


def _control_groups(controller: str) -> Iterator[Path]:
    """Our control group and those above it, in versions 1 and 2. Any of them may hold the limit."""
    for line in _read(OWN_CGROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / folder for folder in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """No limit is written as "max" or -1, and those are left out."""
    return [int(word) for word in _read(path).split() if word.isdigit()]


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
