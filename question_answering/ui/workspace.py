"""The files that the assistant made in a conversation's workspace, to download or preview."""

from functools import partial
from html import escape
from pathlib import Path

import streamlit as st

from question_answering.ui import dialogs
from question_answering.ui.elements import note
from question_answering.ui.files import file_row
from question_answering.ui.visit import Visit
from question_answering.ui.words import plain, say

MOST_LISTED = 50
LARGEST_PREVIEW = 5 * 2**20
# The inner frame inherits this, and `default-src` also keeps it from going to another address.
_NO_NETWORK = (
    "default-src 'none'; form-action 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
)


def draw_workspace(visit: Visit, conversation_id: str) -> None:
    folder = visit.service.library.workspace(visit.owner, conversation_id).resolve()
    found = _listed(folder)[:MOST_LISTED] if folder.is_dir() else []
    if not found:
        return
    with st.expander(
        say("Files in this conversation's workspace"), expanded=True, icon=":material/terminal:"
    ):
        for path in found:
            name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
            with file_row(name, path.stat().st_size):
                if path.suffix.lower() in (".html", ".htm"):
                    st.button(
                        say("Preview"),
                        f"preview-{name}",
                        type="tertiary",
                        icon=":material/visibility:",
                        on_click=dialogs.show,
                        args=(plain(name), _preview, path, folder),
                        kwargs={"wide": True},
                    )
                st.download_button(
                    say("Download"),
                    partial(_read, path, folder),
                    Path(name).name,
                    "application/octet-stream",
                    key=f"download-{name}",
                    on_click="ignore",
                    type="tertiary",
                    icon=":material/download:",
                )


def _listed(folder: Path) -> list[Path]:
    from question_answering.research.desk import list_files

    return list_files(folder)


def _read(path: Path, folder: Path) -> bytes:
    """Listed again, since a later command may have put a link in the file's place."""
    return path.read_bytes() if path in _listed(folder) else b""


def _preview(visit: Visit, path: Path, folder: Path) -> None:
    """Streamlit's own frame shares this page's origin, so the file goes into a second one that has none."""
    content = _read(path, folder)
    if len(content) > LARGEST_PREVIEW:
        st.html(note("quiet", say("This file is too large to preview. Download it instead.")))
        return
    st.iframe(
        f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">'
        '<body style="margin:0;overflow:hidden"><iframe sandbox="allow-scripts" '
        'style="width:100%;height:100vh;border:0;background:#fff" '
        f'srcdoc="{escape(content.decode(errors="replace"))}"></iframe>',
        height=460,
        alt=say("Preview"),
    )
    st.caption(say("The preview cannot reach the network, other files or this page."))
