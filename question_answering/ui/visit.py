"""One browser tab: whose it is, which conversation is open, and what its buttons do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from question_answering.errors import QAError
from question_answering.history.database import NotFound
from question_answering.history.records import Conversation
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
        st.session_state.notices = []
        self._point_at(conversation_id)

    def submit(self, question: str, uploads: Sequence[UploadedFile] = (), *, clicked: bool = False) -> None:
        """A question that is refused goes back into the box. A second click joins the run of the first."""
        st.session_state.notices = []
        added = [upload for upload in uploads if self._add_file(upload)]
        if added:
            preferences.use_documents()
            tell("quiet", say("Added to your files: {names}", names=", ".join(file.name for file in added)))
        if uploads and not question.strip():
            return
        if added or not uploads:
            with telling():
                conversation, choices = self.conversation(), preferences.choices(self.settings)
                run = self.service.ask(
                    self.owner, question, conversation.id if conversation else None, choices, once=clicked
                )
                self._point_at(run.conversation_id)
                return
        st.session_state.question = question

    def search(self, query: str) -> None:
        self.submit(f"/search {query}", clicked=True)

    def retry(self, turn_id: int) -> None:
        st.session_state.notices = []
        if conversation := self.conversation():
            with telling():
                self.service.retry(self.owner, conversation.id, turn_id, preferences.choices(self.settings))

    def stop(self, conversation_id: str) -> None:
        with telling():
            self.service.stop(self.owner, conversation_id)

    def _add_file(self, upload: UploadedFile) -> bool:
        with telling():
            self.service.library.add(self.owner, upload.name, upload.getvalue())
            return True
        return False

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
