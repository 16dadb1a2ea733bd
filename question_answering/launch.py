"""Start the page for one person, on this computer only."""

import os
import runpy
import socket
import sys
import threading
import time
import tomllib
import webbrowser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from question_answering.errors import InputError
from question_answering.history.keys import issue_ticket
from question_answering.settings import load_settings

APP = Path(__file__).resolve().with_name("app.py")
LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8600)


def open_page(port: int | None = None, browser: bool = True) -> None:
    """Serve the page until Ctrl+C. Without a port, take the first free one from 8501."""
    if port and _taken(port):
        raise InputError(f"Port {port} is in use. Choose another, or close the program that has it.")
    port = port or next((free for free in USUAL_PORTS if not _taken(free)), USUAL_PORTS[0])
    os.environ["QA_PERSONAL"] = "1"
    sys.argv = ["streamlit", *streamlit_arguments(port)]
    print(f"The page: {link(port, issue_ticket(once=False))}")
    print("Keep that link to yourself: it opens your history. Ctrl+C closes the app.", flush=True)
    if browser:
        threading.Thread(target=_open_browser, args=(port,), daemon=True).start()
    runpy.run_module("streamlit", run_name="__main__")


def link(port: int, key: str) -> str:
    return f"http://{LOOPBACK}:{port}/?key={key}"


def streamlit_arguments(port: int, script: Path = APP) -> list[str]:
    """Flags outrank the user's own Streamlit files and variables, so those cannot expose a personal page."""
    options = [
        *_checkout_options(),
        ("server.address", LOOPBACK),
        ("server.port", port),
        ("server.allowedHosts", LOOPBACK),
        ("server.allowedHosts", "localhost"),
        ("server.enableCORS", True),
        ("server.enableXsrfProtection", True),
        ("server.headless", True),  # or Streamlit asks for an e-mail address and offers developer tools
        ("logger.hideWelcomeMessage", True),  # its link lacks the key
        ("server.maxUploadSize", load_settings().max_file_mb),
        ("browser.gatherUsageStats", False),
    ]
    return ["run", str(script), *(f"--{name}={value}" for name, value in options)]


def _taken(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return True
    return False


def _open_browser(port: int) -> None:
    while True:
        try:
            socket.create_connection((LOOPBACK, port)).close()
            break
        except OSError:
            time.sleep(0.1)
    webbrowser.open(link(port, issue_ticket(once=True)))  # any account can read a browser's command line


def _checkout_options() -> Iterator[tuple[str, Any]]:
    """Streamlit finds a checkout's configuration only when started from its root."""
    config = APP.parent.parent / ".streamlit" / "config.toml"
    if config.exists():
        yield from _flatten(tomllib.loads(config.read_text(encoding="utf-8")))


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
