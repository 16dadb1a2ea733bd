"""Who Wikipedia can write to about our requests. It refuses or slows a program that names nobody."""

import json
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from question_answering.errors import InputError, QAError
from question_answering.settings import CHECKOUT, Settings

WIKIMEDIA = ("wikipedia.org", "wikimedia.org", "wiktionary.org", "wikidata.org", "wikivoyage.org")
FORGES = ("github.com", "gitlab.com", "codeberg.org")
MAX_CHARS = 200
_HOST = r"(?:[\w-]+\.)+[^\W\d_][\w-]+"
# The three forms that Wikimedia counts. A bare "example.org" is not one.
_FORM = re.compile(
    rf"https?://{_HOST}(?::\d+)?(?:/[^\s()<>]*)?(?![^\s)>,;])|(?<![\w.+:/-])[\w.+-]+@{_HOST}|\bUser:[\w.'-]+(?: [\w.'-]+)*"
)
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)[:/]([\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?")


def known_contact(settings: Settings) -> str | None:
    """The setting, else the saved one, else the public address that this copy came from."""
    for text in (settings.contact or "", _read(settings.data_dir / "contact")):
        if contact := contact_in(text):
            return contact
    return _public_address(settings.data_dir) if is_wikimedia(settings.wikipedia_url) else None


def contact_needed(tool_names: Iterable[str], settings: Settings) -> bool:
    """Whether to ask the user for one. A wiki of their own needs none."""
    return "wikipedia" in tool_names and is_wikimedia(settings.wikipedia_url) and not known_contact(settings)


def save_contact(text: str, settings: Settings) -> None:
    text = text.strip()
    if contact_in(text) != text:
        raise InputError(
            "That is not a contact. Give an e-mail address, a web address that starts with https://, "
            "or a Wikipedia account as User:Name."
        )
    try:
        _write(settings.data_dir / "contact", text)
    except OSError as error:
        raise QAError(f"The contact cannot be saved: {error.strerror}. Set QA_CONTACT instead.") from None


def contact_in(text: str) -> str | None:
    found = _FORM.search(text[:2000])
    return found[0] if found and len(found[0]) <= MAX_CHARS else None


def is_wikimedia(url: str) -> bool:
    host = re.match(r"(?i)https?://(?:[^/?#]*@)?([^/:?#]*)", url)
    return bool(host and any(f".{host[1].lower()}".endswith(f".{domain}") for domain in WIKIMEDIA))


@cache
def _public_address(data_dir: Path) -> str | None:
    """Only a stranger's request can tell a public repository from a private one. It is made once."""
    remote = _REMOTE.fullmatch(_origin())
    if not remote or remote[1] not in FORGES:
        return None
    address, confirmed = f"https://{remote[1]}/{remote[2]}", data_dir / "public-address"
    if _read(confirmed) != address:
        if not _open_to_all(address):
            return None
        with suppress(OSError):
            _write(confirmed, address)
    return address


def _origin() -> str:
    """Where git cloned this copy from, or pip installed it from."""
    with suppress(OSError, ValueError, PackageNotFoundError, subprocess.TimeoutExpired):
        if CHECKOUT and (CHECKOUT / ".git").exists():
            command = ["git", "-C", str(CHECKOUT), "config", "--get", "remote.origin.url"]
            return subprocess.run(command, capture_output=True, text=True, timeout=5).stdout.strip()
        installed = distribution("question-answering").read_text("direct_url.json")
        return json.loads(installed or "{}").get("url", "")
    return ""


def _open_to_all(address: str) -> bool:
    import httpx

    try:
        return httpx.head(address, timeout=3).status_code == 200
    except httpx.HTTPError:
        return False


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", errors="replace")
    except OSError:
        return ""


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    file.write_text(text, "utf-8")
