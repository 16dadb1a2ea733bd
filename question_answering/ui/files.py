"""The sidebar's "My files": uploads, a folder, and whether their text may leave."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from question_answering.ui import dialogs, preferences
from question_answering.ui.elements import note, text
from question_answering.ui.visit import Visit, telling
from question_answering.ui.words import plain, say


def draw_files(visit: Visit) -> None:
    settings = visit.settings
    files = visit.service.library.files(visit.owner)
    if not files:
        st.caption(say("Drop PDF, Office, HWP, CSV or text files, or scans, on the question box."))
    with st.container(gap="xxsmall"):
        for file in files:
            with file_row(
                file.name,
                file.size,
                say("Replaced, not searched") if file.replaced else file.year,
                file.title,
            ):
                label = say("Delete {name}", name=plain(file.name))
                removing = (say("Delete"), dialogs.delete_file, file)
                st.button(
                    label,
                    f"remove-{file.id}",
                    type="tertiary",
                    icon=":material/delete:",
                    on_click=dialogs.show,
                    args=removing,
                )
    if settings.personal:
        folder = st.text_input(
            say("Or a folder on this computer"),
            placeholder="~/Papers",
            on_change=_folder_named,
            args=(visit, st.session_state.folder),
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


def _folder_named(visit: Visit, before: str) -> None:
    """The text of the folder that was there leaves the index."""
    from question_answering.files.index import forget  # brings the readers

    now = st.session_state.folder.strip()
    if now:
        preferences.use_documents()
    old = preferences.folder_path(before)
    if before.strip() and not (now and old.is_relative_to(preferences.folder_path(now))):
        with telling():
            for index in (visit.settings.data_dir / "index", visit.service.library.index_dir(visit.owner)):
                forget(index, old)


def _is_folder(typed: str) -> bool:
    try:
        return preferences.folder_path(typed).is_dir()
    except OSError:
        return False


def file_row(name: str, size: int, *details: str) -> DeltaGenerator:
    """The caller adds the buttons."""
    readable = f"{size / 2**20:.1f} MB" if size >= 2**20 else f"{max(1, round(size / 1024))} KB"
    about = " · ".join(filter(None, [readable, *details]))
    row = st.container(horizontal=True, wrap=False, vertical_alignment="center")
    row.html(f'<div class="qa qa-file">{text("name", name)}{text("site", about)}</div>')
    return row
