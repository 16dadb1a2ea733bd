"""Loopback is open to every account on a computer, so the page and the API each ask for a key."""

import secrets
from typing import Literal

from filelock import FileLock

from question_answering.history.database import clear_errors, private_folder
from question_answering.settings import Settings

_tickets: dict[str, bool] = {}  # whether each may be used again


def api_key(settings: Settings) -> str:
    return settings.api_key.get_secret_value() if settings.api_key else _kept(settings, "api")


def page_key(settings: Settings) -> str:
    """Not the API's key, which is given to other programs: the page can also read folders and run commands."""
    return _kept(settings, "page")


def same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def issue_ticket(*, once: bool) -> str:
    """For a link: it stands for the page's key until this process ends, or `once`."""
    ticket = secrets.token_hex(24)
    _tickets[ticket] = not once
    return ticket


def redeem_ticket(ticket: str) -> bool:
    return bool(_tickets.get(ticket)) or _tickets.pop(ticket, None) is not None


def _kept(settings: Settings, name: Literal["api", "page"]) -> str:
    """Made once, in a file that only its owner can read."""
    file = settings.data_dir / f"{name}.key"

    def read() -> str:
        return file.read_text("ascii", errors="ignore").strip() if file.exists() else ""

    with clear_errors():
        if not read():
            with FileLock(private_folder(settings.data_dir) / "keys.lock"):
                if not read():
                    file.touch(mode=0o600)
                    file.write_text(secrets.token_hex(24))
        return read()
