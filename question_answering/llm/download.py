"""Fetch a catalog model: checked, resumable, and safe when two processes want the same one."""

import hashlib
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock, Timeout
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from question_answering.errors import ModelError
from question_answering.llm.catalog import ENCODERS, Entry, File, find, readable_size
from question_answering.settings import Settings

OnProgress = Callable[[str, float], None]  # what is going on, and how much of it is done
REFUSALS = {401, 403, 404, 410, 451}


class Unavailable(ModelError):
    """Trying again will not bring this model, though another may be had."""


def pull(name: str, settings: Settings, on_progress: OnProgress | None = None) -> Path:
    """The path of a chat model's GGUF file or an encoder's folder, which is downloaded unless it is there."""
    entry = find(name)
    target = entry.path(settings)
    if target.exists():
        return target
    report = on_progress or (lambda text, fraction: None)
    workshop = settings.models_dir / ".downloads" / entry.name
    try:
        workshop.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(workshop.parent / f"{entry.name}.lock")
        _wait_for(
            lock,
            lambda: report(f"Waiting for another download of {entry.name}", _share_done(entry, workshop)),
        )
        try:
            if not target.exists():
                workshop.mkdir(exist_ok=True)
                target.parent.mkdir(exist_ok=True)
                _build(entry, workshop, settings, report).replace(target)
                shutil.rmtree(workshop)
        finally:
            lock.release()
    except OSError as error:
        raise ModelError(
            f"Cannot save {entry.name} in {settings.models_dir}: {error.strerror}. "
            "Set QA_MODELS_DIR to a folder that you can write to and that has room."
        ) from error
    return target


def _wait_for(lock: FileLock, while_waiting: Callable[[], None]) -> None:
    while True:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            while_waiting()
        else:
            return


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _share_done(entry: Entry, workshop: Path) -> float:
    return min(1.0, sum(_size(workshop / file.name) for file in entry.files) / entry.download_size)


def fetch_originals(entry: Entry, workshop: Path, settings: Settings, report: OnProgress) -> None:
    needed = entry.download_size * (1 - _share_done(entry, workshop)) + (
        entry.size if entry.quantize_to else 0
    )
    if needed > (free := shutil.disk_usage(workshop).free):
        raise Unavailable(
            f"{entry.name} needs {readable_size(needed)} of disk space, and {readable_size(free)} is free. "
            "Make room, or set QA_MODELS_DIR to a folder on another disk."
        )
    hub = (settings.hub_url or os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    label = f"Downloading {entry.name} ({readable_size(entry.download_size)})"
    for file in entry.files:
        url, path = f"{hub}/{entry.repository}/resolve/{entry.revision}/{file.name}", workshop / file.name
        try:
            _fetch(entry, url, file, path, lambda: report(label, _share_done(entry, workshop)))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = (
                f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
            )
            raise ModelError(
                f"The download of {entry.name} failed ({cause}). Check the connection and try again: it goes "
                f"on where it stopped. Or put any .gguf chat model into {settings.models_dir}."
            ) from error
        _verify(entry, file, path, report)


def _build(entry: Entry, workshop: Path, settings: Settings, report: OnProgress) -> Path:
    fetch_originals(entry, workshop, settings, report)
    if not entry.quantize_to:
        return workshop / entry.files[0].name

    converted, label = workshop / "converted", f"Converting {entry.name}"
    if entry.name in ENCODERS:
        from question_answering.llm.convert_encoder import convert_encoder

        report(label, 1.0)
        convert_encoder(workshop, converted, adaptable=entry.name == "embedder")
    else:
        from question_answering.llm.convert import convert_chat_model

        convert_chat_model(workshop, converted, entry.name, entry.quantize_to, partial(report, label))
    for path in converted.iterdir() if converted.is_dir() else [converted]:
        with path.open("r+b") as written:
            os.fsync(written.fileno())  # a power cut must not leave half a file under the final name
    return converted


@retry(
    retry=retry_if_exception_type(httpx.HTTPError),
    stop=stop_after_attempt(4),
    wait=wait_exponential(multiplier=0.25),
    reraise=True,
)
def _fetch(entry: Entry, url: str, file: File, path: Path, on_chunk: Callable[[], None]) -> None:
    have = _size(path)
    if have >= file.size:
        return
    on_chunk()
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=30) as response:
        if response.status_code in REFUSALS:
            raise Unavailable(
                f"The model hub refused {entry.name} (HTTP {response.status_code}). "
                "Choose another model, or set QA_HUB_URL to a mirror that has it."
            )
        response.raise_for_status()
        if "text/html" in response.headers.get("content-type", ""):
            raise httpx.DecodingError("a web page came instead, perhaps the network's sign-in page")
        with path.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as saved:
            reported = saved.tell()
            for chunk in response.iter_bytes():
                saved.write(chunk)
                if saved.tell() > file.size:
                    break
                if saved.tell() - reported > file.size / 500:
                    reported = saved.tell()
                    on_chunk()
            saved.flush()
            os.fsync(saved.fileno())
    if _size(path) < file.size:
        raise httpx.ReadError("the file ended early")


def _verify(entry: Entry, file: File, path: Path, report: OnProgress) -> None:
    if file.size > entry.download_size / 2:
        report(f"Checking {entry.name}", 1.0)
    with path.open("rb") as saved:
        digest = hashlib.file_digest(saved, "sha256").hexdigest()
    if digest != file.sha256:
        path.unlink()
        raise Unavailable(
            f"{file.name} of {entry.name} arrived with the wrong checksum and was deleted. "
            "Try again, or choose another model."
        )
