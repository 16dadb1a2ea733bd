"""Bringing the index up to date for one question, with progress."""

import time

from question_answering.errors import ToolError
from question_answering.events import Progress
from question_answering.files.index import File, Index
from question_answering.messages import say
from question_answering.run import Run
from question_answering.settings import Settings


def update(index: Index, run: Run, settings: Settings) -> list[File]:
    roots = run.options.documents or ([settings.documents] if settings.documents else [])
    for root in roots:
        if not root.expanduser().exists():
            name = root if settings.personal else root.name
            raise ToolError(say("There is no file or folder called {name}.", name=name))
    last = shown = time.monotonic()
    first = True

    def on_progress(name: str, fraction: float) -> None:
        nonlocal last, shown, first
        now = time.monotonic()
        run.deadline += now - last  # indexing is done once, and is not charged to the question
        last = now
        run.check()
        if first or now - shown > 0.3:
            run.emit(Progress(say("Indexing {name}", name=name), fraction))
            shown, first = now, False

    files = index.update(roots, settings.max_file_mb, on_progress)
    run.deadline += time.monotonic() - last
    return files
