"""The real app in its own process, and Chromium tabs that use it as a person would."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from question_answering.history.keys import page_key
from question_answering.launch import APP, LOOPBACK, link, streamlit_arguments
from question_answering.settings import Settings

ROOT = Path(__file__).parents[2]
SCRIPTED_APP = Path(__file__).with_name("scripted_app.py")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
PATIENCE_MS = 60_000
QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving_page(environment, script=APP, command=None, port=None, **options):
    """Yields the process, with its address as `url`, and the `link` that opens a personal page.

    Only `environment` gives QA_* settings.
    """
    port = port or free_port()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("QA_")}
    command = command or [sys.executable, "-m", "streamlit", *streamlit_arguments(port, script)]
    with subprocess.Popen(command, cwd=ROOT, env=inherited | environment, **options) as process:
        try:
            while True:
                assert process.poll() is None, "the app did not start"
                with socket.socket() as probe:
                    if not probe.connect_ex((LOOPBACK, port)):
                        break
                time.sleep(0.05)
            process.url = f"http://{LOOPBACK}:{port}"
            process.link = link(port, page_key(Settings(data_dir=environment["QA_DATA_DIR"])))
            yield process
        finally:
            process.kill()


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET.split())


class Tab:
    """`outside` lists every request for anything but the app itself, and `errors` what scripts threw."""

    def __init__(self, context, url):
        self.page = page = context.new_page()
        self.outside, self.errors = [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self._note(request.url, urlsplit(url).netloc))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: "Component Error" in line.text and self.errors.append(line.text))
        self.box = page.get_by_test_id("stChatInputTextArea")
        self.sidebar = page.get_by_test_id("stSidebar")
        self.turns = page.locator(".qa-turn")
        self.live = page.locator("[class*=st-key-live-]")
        page.goto(url)

    def _note(self, url, host):
        if url.startswith("http") and urlsplit(url).netloc != host:
            self.outside.append(url)

    def button(self, name):
        return self.page.get_by_role("button", name=name).last

    def send(self, question):
        self.box.fill(question)
        self.box.press("Enter")

    def ask(self, question):
        """Returns the finished turn."""
        self.box.wait_for()
        before = self.turns.count()
        self.send(question)
        expect(self.turns).to_have_count(before + 1)
        return self.turns.last

    def attach(self, *files):
        """Each is (name, bytes)."""
        payloads = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files
        ]
        self.page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(payloads)
        expect(self.page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()

    def choose(self, label):
        """A strategy, a toggle or a section of the sidebar."""
        self.sidebar.get_by_text(label, exact=True).last.click()
