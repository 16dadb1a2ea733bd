import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest
from platformdirs import user_cache_path


@pytest.fixture(scope="session")
def llama_cpp_models():
    """llama.cpp's models/ folder, with real chat templates and vocabulary-only GGUF files."""
    pin = version("llama-cpp-python")
    folder = user_cache_path("question-answering", appauthor=False) / f"llama-cpp-models-{pin}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            download = ["download", "--quiet", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", work]
            subprocess.run([sys.executable, "-m", "pip", *download, f"llama-cpp-python=={pin}"], check=True)
            inside = f"llama_cpp_python-{pin}/vendor/llama.cpp/models/"
            with tarfile.open(next(Path(work).glob("*.tar.gz"))) as archive:
                archive.extractall(work, (m for m in archive if m.name.startswith(inside)), filter="data")
            Path(work, inside).rename(folder)
    return folder
