"""The bootstrap, with a real pip and a wheel index on loopback, and the files that list dependencies."""

import io
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import bootstrap
from tests.llm.loopback import serving

ROOT = bootstrap.ROOT
PIN = "llama-cpp-python==1.0"
WHEEL = "llama_cpp_python-1.0-py3-none-any.whl"


def index_of(module):
    """An index that holds a stand-in for the engine's wheel."""
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        info = "llama_cpp_python-1.0.dist-info"
        archive.writestr("llama_cpp.py", module)
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: llama-cpp-python\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")

    def respond(request):
        respond.asked = True
        if request.path.endswith(".whl"):
            return request.send(200, wheel.getvalue())
        return request.send(200, f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), **{"Content-Type": "text/html"})

    respond.asked = False
    return respond


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / bootstrap.PYTHON.relative_to(bootstrap.VENV)


@pytest.mark.parametrize(
    ("module", "from_source", "installs"),
    [("__version__ = '1.0'", "0", True), ("raise OSError('wrong libc')", "0", False), ("", "1", False)],
)
def test_the_prebuilt_wheel_comes_first_and_a_missing_compiler_is_named(
    environment, monkeypatch, module, from_source, installs
):
    monkeypatch.setattr(bootstrap, "PYTHON", environment)
    monkeypatch.setattr(bootstrap, "has_compiler", lambda: False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("QA_BUILD_FROM_SOURCE", from_source)
    with serving(index := index_of(module)) as address:
        monkeypatch.setenv("QA_WHEEL_INDEX", address)
        if installs:
            bootstrap.install_engine(PIN)
            assert bootstrap.engine_works(PIN)
        else:
            with pytest.raises(SystemExit, match=r"no C\+\+ compiler\. Install"):
                bootstrap.install_engine(PIN)
    assert index.asked == (from_source == "0")


def test_only_a_change_or_a_failure_makes_the_next_start_install(monkeypatch, tmp_path):
    commands, healthy = [], False
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "requirements.txt").write_text(f"{PIN}\n")
    for name, path in {"ROOT": tmp_path, "VENV": tmp_path, "PYTHON": Path(sys.executable)}.items():
        monkeypatch.setattr(bootstrap, name, path)
    monkeypatch.setattr(
        bootstrap, "succeeds", lambda *c, **_: commands.append(c) or healthy or "pip" not in c
    )

    def installs():
        commands.clear()
        bootstrap.install("requirements.txt")
        return bool(commands)

    with pytest.raises(SystemExit, match="installation failed"):
        installs()
    healthy = True
    assert installs() and not installs()
    (tmp_path / "requirements.txt").write_text(f"{PIN}\nrich==1\n")
    assert installs() and not installs()


def pins(name):
    return dict(re.findall(r"^([\w.-]+)==([^\s;]+)", (ROOT / name).read_text(), re.MULTILINE))


def test_the_requirements_files_agree_with_pyproject():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    plain, dev = pins("requirements.txt"), pins("requirements-dev.txt")
    extras = [line for extra in config["project"]["optional-dependencies"].values() for line in extra]
    for lines, pinned in (
        (config["project"]["dependencies"], plain),
        (extras + config["dependency-groups"]["dev"], dev),
    ):
        for wanted in map(Requirement, lines):
            assert pinned[canonicalize_name(wanted.name)] in wanted.specifier, "run .ci/compile-requirements"
    assert plain.items() <= dev.items()
    engine = plain["llama-cpp-python"]
    assert (
        f"/v{engine}/llama_cpp_python-{engine}-" in (ROOT / "question_answering/requirements.txt").read_text()
    )
