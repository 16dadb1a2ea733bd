"""Saved choices: JSON that maps each name to [its setting at the time, the choice].

A choice lapses when its setting changes, so that QA_MODEL and the like always take effect.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from filelock import FileLock

from question_answering.settings import Settings


def in_force(saved: str, usual: Mapping[str, Any]) -> dict[str, Any]:
    """The saved choices among those that `usual` names."""
    return {name: new for name, (old, new) in _parse(saved).items() if name in usual and usual[name] == old}


def read_own(settings: Settings) -> str:
    """One person's choices are kept in a file, since a browser's storage changes with the port."""
    with suppress(OSError, ValueError):
        return (settings.data_dir / "preferences.json").read_text(encoding="utf-8")
    return "{}"


def save_own(settings: Settings, changes: Mapping[str, list[Any]]) -> None:
    """The other names keep what another tab saved."""
    draft = settings.data_dir / "preferences.new"
    with suppress(OSError), FileLock(settings.data_dir / "preferences.lock"):
        draft.touch(mode=0o600)
        draft.write_text(json.dumps({**_parse(read_own(settings)), **changes}), encoding="utf-8")
        draft.replace(draft.with_suffix(".json"))


def _parse(saved: str) -> dict[str, list[Any]]:
    with suppress(ValueError, TypeError, AttributeError):
        return {name: [old, new] for name, (old, new) in json.loads(saved).items()}
    return {}
