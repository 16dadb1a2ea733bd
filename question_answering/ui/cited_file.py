"""A citation of the user's own file: the passage, the PDF's page with it marked, and the file to download."""

import re
from base64 import b64encode
from contextlib import suppress
from datetime import datetime
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import streamlit as st

from question_answering.errors import QAError
from question_answering.events import Citation
from question_answering.ui import dialogs, preferences
from question_answering.ui.elements import note, text
from question_answering.ui.trail import Trail
from question_answering.ui.visit import Visit, telling
from question_answering.ui.words import plain, relay, say

if TYPE_CHECKING:
    from question_answering.files.page_image import PageImage

MOST_TRIED = 5  # files of one name


class _Copy(NamedTuple):
    path: Path
    later: bool  # it came or changed after the question


def open_citation(visit: Visit, mark: str) -> None:
    """`mark` is "TURN-N". The work is done here, once, since the dialog is drawn again with every redraw."""
    numbers, conversation = re.fullmatch(r"(\d{1,9})-(\d{1,9})", mark), visit.conversation()
    if not (numbers and conversation):
        return
    with telling():
        turn = visit.service.store.turn(visit.owner, conversation.id, int(numbers[1]))
        run = visit.service.live(visit.owner, turn.id)
        sources = Trail("", result=turn.result).add(run.events[:] if run else turn.events).sources
        for source in sources:
            if source["n"] == int(numbers[2]):
                copies = _copies(visit, source["title"], turn.asked)
                copy, html = _look_up(copies, source) if copies else (None, "")
                title = " · ".join(filter(None, [source["title"], source["locator"]]))
                dialogs.show(plain(title) or say("My files"), _draw, source, copy, html, wide=True)


def _draw(visit: Visit, source: Citation, copy: _Copy | None, html: str) -> None:
    if not copy:
        html = note("quiet", say("This is not among your files now."))
    elif copy.later:
        html = note("warning", say("This copy of the file is newer than the answer.")) + html
    st.html(f'<div class="qa qa-cited">{text("quote", source["quote"], "blockquote")}{html}</div>')
    if copy:
        st.download_button(
            say("Download"),
            copy.path.read_bytes,
            copy.path.name.encode(errors="replace").decode(),
            "application/octet-stream",
            on_click="ignore",
            icon=":material/download:",
        )


def _copies(visit: Visit, title: str, asked: datetime) -> list[_Copy]:
    """Of this visitor's own files, the likeliest first. The title is only ever compared, never opened."""
    from question_answering.files.folders import list_files  # brings the readers

    library = visit.service.library
    library.paths(visit.owner)  # fetches those that another copy of the app received
    added = {  # replaced ones too: an old answer cites the old file
        path: file.added
        for file in library.files(visit.owner)
        for path in library.folder(visit.owner).glob(f"files/{file.id}/*")
    }
    if visit.settings.personal:
        roots = [*preferences.choices(visit.settings).options.documents, visit.settings.documents]
        for path in map(Path, list_files([root for root in roots if root])):
            if _is_called(path, title):
                with suppress(OSError):
                    added[path] = datetime.fromtimestamp(path.stat().st_mtime, asked.tzinfo)
    found = [path for path in sorted(added, key=added.__getitem__, reverse=True) if _is_called(path, title)]
    return sorted((_Copy(path, added[path] > asked) for path in found), key=lambda copy: copy.later)


def _is_called(path: Path, title: str) -> bool:
    return normalize("NFC", path.as_posix()).endswith(f"/{title}")


def _look_up(copies: list[_Copy], source: Citation) -> tuple[_Copy, str]:
    """The first copy that has the passage on the cited page, or else the likeliest."""
    from question_answering.files.page_image import page_image

    number = re.match(r"pp?\. (\d{1,6})", source["locator"])
    if not (number and copies[0].path.suffix.lower() == ".pdf"):
        return copies[0], ""
    misses = []
    for copy in copies[:MOST_TRIED]:
        try:
            image = page_image(copy.path, int(number[1]), source["quote"])
        except QAError as error:
            misses.append(note("warning", relay(str(error))))
            continue
        if image.marks:
            return copy, _page_html(image, source)
        unmarked = note("quiet", say("The passage could not be marked on this page."))
        misses.append(unmarked + _page_html(image, source))
    return copies[0], misses[0]


def _page_html(image: "PageImage", source: Citation) -> str:
    """The picture is inside the message, so it has no address that someone else could open."""
    marks = "".join(
        f'<mark style="left:{mark.left:.2%};top:{mark.top:.2%};width:{mark.width:.2%};height:{mark.height:.2%}"></mark>'
        for mark in image.marks
    )
    width, height = image.shape
    return (
        f'<div class="qa-sheet" tabindex="0"><div><img alt="{escape(source["locator"])}" width="{width}" '
        f'height="{height}" src="data:image/jpeg;base64,{b64encode(image.jpeg).decode()}">{marks}</div></div>'
    )
