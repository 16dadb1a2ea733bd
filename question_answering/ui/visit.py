"""One browser tab: whose it is, which conversation is open, and what its buttons do."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from question_answering.errors import QAError
from question_answering.history.database import NotFound
from question_answering.history.records import Conversation, File
from question_answering.runner import Choices
from question_answering.settings import Settings
from question_answering.ui import preferences
from question_answering.ui.elements import note
from question_answering.ui.service import Service
from question_answering.ui.words import relay, say

_PARAMETER = "chat"  # in the address, so that a reload reopens it; it is no use to anyone but its owner


@dataclass(frozen=True, slots=True)
class Visit:
    service: Service
    owner: str

    @property
    def settings(self) -> Settings:
        return self.service.settings

    def conversation(self) -> Conversation | None:
        try:
            wanted = st.query_params.get(_PARAMETER, "")
            return self.service.store.conversation(self.owner, wanted) if wanted.isalnum() else None
        except NotFound:
            return None

    def open(self, conversation_id: str | None) -> None:
        st.session_state.update(notices=[], held=[])
        self._point_at(conversation_id)

    def submit(self, question: str, uploads: Sequence[UploadedFile] = (), *, clicked: bool = False) -> None:
        """A question that is refused goes back into the box. A second click joins the run of the first."""
        st.session_state.notices = []
        held = st.session_state.pop("held", [])
        added = [file.name for file in map(self._add_file, uploads) if file]
        if added:
            preferences.use_documents()
            tell("quiet", say("Added to your files: {names}", names=", ".join(added)))
        if uploads and not question.strip():
            return
        if added or not uploads:
            with telling():
                conversation, choices = self.conversation(), self._choices([*held, *added])
                run = self.service.ask(
                    self.owner, question, conversation.id if conversation else None, choices, once=clicked
                )
                self._point_at(run.conversation_id)
                return
        st.session_state.held = [*held, *added]  # they go with the question when it is sent again
        st.session_state.question = question

    def search(self, query: str) -> None:
        self.submit(f"/search {query}", clicked=True)

    def retry(self, turn_id: int) -> None:
        st.session_state.notices = []
        if conversation := self.conversation():
            with telling():
                self.service.retry(self.owner, conversation.id, turn_id, self._choices())

    def stop(self, conversation_id: str) -> None:
        with telling():
            self.service.stop(self.owner, conversation_id)

    def _choices(self, attached: Sequence[str] = ()) -> Choices:
        choices = preferences.choices(self.settings)
        if "documents" in (choices.tools or ()) and not all(map(os.path.exists, choices.options.documents)):
            tell("warning", say("Your folder is no longer there. Choose it again under My files."))
        paths = (
            [path for path in self.service.library.paths(self.owner) if path.name in attached]
            if attached
            else []
        )
        return replace(choices, options=replace(choices.options, attached=paths))

    def _add_file(self, upload: UploadedFile) -> File | None:
        with telling():
            library = self.service.library
            before = {file.id: file.name for file in library.files(self.owner)}
            added = library.add(self.owner, upload.name, upload.getvalue())
            for file in library.files(self.owner):
                if file.id != added.id and before.get(file.id) == added.name:
                    message = say(
                        "The new {name} is used from now on. The old one is kept as {older}.",
                        name=added.name,
                        older=file.name,
                    )
                    tell("quiet", message)
            return added
        return None

    def _point_at(self, conversation_id: str | None) -> None:
        if not conversation_id:
            st.query_params.pop(_PARAMETER, None)
        elif st.query_params.get(_PARAMETER) != conversation_id:
            st.query_params[_PARAMETER] = conversation_id


def tell(tone: str, message: str) -> None:
    """Shown above the question box until the next question."""
    st.session_state.setdefault("notices", []).append(note(tone, message))


@contextmanager
def telling() -> Iterator[None]:
    try:
        yield
    except QAError as error:
        tell("error", relay(str(error)))
