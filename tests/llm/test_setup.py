"""The bootstrap, with a real pip and a wheel index on loopback, and the files that list dependencies."""

import io
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from types import SimpleNamespace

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
        if request.path.startswith("/metal/") and request.path.endswith(".whl"):
            return request.send(200, wheel.getvalue().replace(module.encode(), module.encode()[::-1]))
        if request.path.endswith(".whl"):
            return request.send(200, wheel.getvalue())
        return request.send(200, f'<a href="{WHEEL}">{WHEEL}</a>'.encode(), **{"Content-Type": "text/html"})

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


def test_a_corrupt_metal_wheel_is_named_and_the_other_index_is_used(environment, monkeypatch, capfd):
    monkeypatch.setattr(bootstrap, "PYTHON", environment)
    monkeypatch.setattr(
        bootstrap, "platform", SimpleNamespace(system=lambda: "Darwin", machine=lambda: "arm64")
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("QA_BUILD_FROM_SOURCE", "0")
    with serving(index_of("__version__ = '1.0'")) as address:
        monkeypatch.setattr(bootstrap, "WHEELS", address)
        bootstrap.install_engine(PIN)
    assert bootstrap.engine_works(PIN) and "CRC" in capfd.readouterr().err


@pytest.fixture
def checkout(monkeypatch, tmp_path):
    """The bootstrap in a folder of its own. Its commands are listed here, and not run."""
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "requirements.txt").write_text(f"{PIN}\n")
    for name, path in {"ROOT": tmp_path, "VENV": tmp_path, "PYTHON": tmp_path / "pyproject.toml"}.items():
        monkeypatch.setattr(bootstrap, name, path)
    commands = []
    monkeypatch.setattr(bootstrap, "succeeds", lambda *command, **_: commands.append(command) or True)
    return commands


def test_the_environment_is_remade_when_a_python_with_wheels_appears(checkout, monkeypatch):
    usable = set()
    monkeypatch.setattr(bootstrap, "has_wheels", lambda python: python in usable)
    bootstrap.install("requirements.txt")
    checkout.clear()
    bootstrap.install("requirements.txt")
    assert checkout == []
    usable |= {"python3.12", "python3.13"}
    bootstrap.install("requirements.txt")
    assert [command[0] for command in checkout if "venv" in command] == ["python3.13"]


@pytest.mark.parametrize(("version", "usable"), [((3, 10), False), ((3, 12), True), ((3, 15), False)])
def test_which_pythons_have_wheels(version, usable):
    pretending = f"import sys, sysconfig; sysconfig.get_config_vars(); sys.version_info = {version}; "
    assert bootstrap.succeeds(sys.executable, "-c", pretending + bootstrap.HAS_WHEELS) == usable


def test_what_the_engine_lacks_is_named_before_any_download(checkout, monkeypatch, tmp_path, capsys):
    (tmp_path / "cpuinfo").write_text("flags : sse4_2 avx\n")
    monkeypatch.setattr(bootstrap, "CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(
        bootstrap, "platform", SimpleNamespace(system=lambda: "Linux", machine=lambda: "x86_64")
    )
    monkeypatch.setattr(bootstrap, "has_compiler", lambda: False)
    monkeypatch.setenv("QA_BUILD_FROM_SOURCE", "0")
    with pytest.raises(SystemExit, match="compiler"):
        bootstrap.install("requirements.txt")
    assert "AVX2" in capsys.readouterr().err and bootstrap.wheel_indexes() == []
    monkeypatch.setattr(bootstrap, "WINDOWS", True)
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    with pytest.raises(SystemExit, match="Redistributable"):
        bootstrap.install("requirements.txt")
    assert checkout == []


def test_only_a_change_or_a_failure_makes_the_next_start_install(checkout, monkeypatch, tmp_path):
    commands, healthy = [], False
    monkeypatch.setattr(
        bootstrap, "succeeds", lambda *c, **_: commands.append(c) or healthy or "pip" not in c
    )

    def installs():
        commands.clear()
        bootstrap.install("requirements.txt")
        return any("pip" in command for command in commands)

    with pytest.raises(SystemExit, match="installation failed"):
        installs()
    healthy = True
    assert installs() and not installs()
    (tmp_path / "requirements.txt").write_text(f"{PIN}\nrich==1\n")
    assert installs() and not installs()


def pins(name):
    return set(re.findall(r"^([\w.-]+)==([^\s;]+)", (ROOT / name).read_text(), re.MULTILINE))


def test_the_requirements_files_agree_with_pyproject():
    config = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    plain, dev = pins("requirements.txt"), pins("requirements-dev.txt")
    extras = [line for extra in config["project"]["optional-dependencies"].values() for line in extra]
    for lines, pinned in (
        (config["project"]["dependencies"], plain),
        (extras + config["dependency-groups"]["dev"], dev),
    ):
        for wanted in map(Requirement, lines):
            versions = [version for name, version in pinned if name == canonicalize_name(wanted.name)]
            assert any(wanted.specifier.filter(versions)), "run .ci/compile-requirements"
    assert plain <= dev
    engine = dict(plain)["llama-cpp-python"]
    assert (
        f"/v{engine}/llama_cpp_python-{engine}-" in (ROOT / "question_answering/requirements.txt").read_text()
    )
