"""The real llama-server and Ollama on loopback, each holding one GGUF file."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@contextmanager
def _serving(command, health_url, env=None):
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, env=env)
        try:
            deadline = time.monotonic() + 120
            while not _answers(health_url):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read().decode(errors='replace')}")
                time.sleep(0.1)
            yield
        finally:
            if process.poll() is None:
                for member in (*process.children(recursive=True), process):
                    member.kill()
                process.wait()


def _answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


@contextmanager
def llama_server(gguf, *options):
    """Yields the address to give to `load_llm`."""
    port = free_port()
    threads = os.environ.get("QA_THREADS", "2")
    command = [
        _program("llama-server"),
        "-m",
        gguf,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-t",
        threads,
    ]
    with _serving([*command, *options], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama(gguf, name):
    """Yields the value for OLLAMA_HOST; the model is then "ollama:NAME"."""
    program, host = _program("ollama"), f"http://127.0.0.1:{free_port()}"
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"HOME": home, "OLLAMA_MODELS": home, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
        recipe = Path(home, "Modelfile")
        recipe.write_text(
            f"FROM {Path(gguf).resolve()}\nPARAMETER num_thread {os.environ.get('QA_THREADS', '2')}\n"
        )
        with _serving([program, "serve"], host, env):
            subprocess.run([program, "create", name, "-f", recipe], env=env, check=True, capture_output=True)
            yield host
