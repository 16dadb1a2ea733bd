"""The visitor's own files, and the files that the assistant made in a conversation's workspace."""

from functools import partial
from html import escape
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from question_answering.ui import dialogs, preferences
from question_answering.ui.elements import note, text
from question_answering.ui.visit import Visit, telling
from question_answering.ui.words import plain, say

MOST_LISTED = 50
LARGEST_PREVIEW = 5 * 2**20
# The inner frame inherits this, and `default-src` also keeps it from going to another address.
_NO_NETWORK = (
    "default-src 'none'; form-action 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
)


def draw_files(visit: Visit) -> None:
    settings = visit.settings
    files = visit.service.library.files(visit.owner)
    if not files:
        st.caption(say("Drop PDF, Word, PowerPoint, Excel, CSV, HTML or text files on the question box."))
    with st.container(gap="xxsmall"):
        for file in files:
            with _row():
                _describe(file.name, " · ".join(filter(None, [_size(file.size), file.year, file.title])))
                label, removing = say("Delete {name}", name=plain(file.name)), (visit, file.id)
                st.button(
                    label,
                    f"remove-{file.id}",
                    type="tertiary",
                    icon=":material/delete:",
                    on_click=_remove,
                    args=removing,
                )
    if settings.personal:
        folder = st.text_input(
            say("Or a folder on this computer"),
            placeholder="~/Papers",
            on_change=_folder_named,
            **preferences.widget("folder"),
        )
        if folder and folder.strip() and not _is_folder(folder):
            st.html(note("error", say("There is no such folder.")))
    else:
        hours = f"{settings.upload_expiry_hours:g}"
        st.caption(
            say("Up to {n} MB in all, kept for {hours} hours.", n=settings.upload_quota_mb, hours=hours)
        )
    st.toggle(say("Allow text from my files in outside searches"), **preferences.widget("share_documents"))


def _remove(visit: Visit, file_id: str) -> None:
    st.session_state.notices = []
    with telling():
        visit.service.library.delete(visit.owner, file_id)


def _folder_named() -> None:
    if st.session_state.folder.strip():
        preferences.use_documents()


def _is_folder(typed: str) -> bool:
    try:
        return preferences.folder_path(typed).is_dir()
    except OSError:
        return False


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
            with _row():
                _describe(name, _size(path.stat().st_size))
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
    from question_answering.tools.workspace import list_files  # brings LangChain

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


def _row() -> DeltaGenerator:
    return st.container(horizontal=True, wrap=False, vertical_alignment="center")


def _describe(name: str, details: str) -> None:
    st.html(f'<div class="qa qa-file">{text("name", name)}{text("site", details)}</div>')


def _size(size: int) -> str:
    return f"{size / 2**20:.1f} MB" if size >= 2**20 else f"{max(1, round(size / 1024))} KB"
