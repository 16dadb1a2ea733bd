"""Conversations and their turns. Every read and every change by a user names its owner."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from uuid import uuid4

import sqlalchemy as sa
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from question_answering.errors import InputError
from question_answering.events import Event, Result, Thought, from_json, to_json
from question_answering.history.database import Database, NotFound, clear_errors
from question_answering.history.quota import check_own_room, check_shared_room
from question_answering.history.records import Conversation, Exchange, Summary, Turn, as_title
from question_answering.history.schema import conversations, events, searchable, turns
from question_answering.settings import Settings

LEASE_SECONDS = 15  # a running turn with no heartbeat for this long reads as interrupted
_PAGE = 10
_UNSAVED = ("prompt_sent", "progress", "finished")  # private, passing, and kept as the turn's result
_CLOCK = sa.extract("epoch", sa.func.now())  # the database's, on which all machines agree
_CONVERSATION = sa.select(*conversations.c["id", "title", "created", "updated"])
_MISSING = "There is no such conversation. It may have been deleted."
# JSON is fetched as text and parsed row by row, so that damage costs only the answer or step that it hit.
_RESULT_TEXT = sa.cast(turns.c.result, sa.Text).label("result")
_EVENT_TEXT = sa.cast(events.c.data, sa.Text)
_RESULT = TypeAdapter(Result)


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings)
        self._settings = settings
        self._process = uuid4().hex
        with clear_errors():
            self._markers = settings.data_dir / "processes"
            self._bury_dead_processes()
            self._marker = FileLock(self._markers / self._process, thread_local=False)
            self._marker.acquire()

    def close(self) -> None:
        self._marker.release()
        self.database.close()

    def conversations(
        self, owner: str, search: str = "", limit: int = 50, offset: int = 0
    ) -> list[Conversation]:
        """Newest first. Each word of `search` must stand in the title, a question or an answer."""
        query = _CONVERSATION.where(conversations.c.owner == owner)
        for word in searchable(search[:1000]).split()[:20]:
            query = query.where(
                conversations.c.searchable.contains(word, autoescape=True)
                | sa.exists().where(
                    turns.c.conversation == conversations.c.id,
                    turns.c.searchable.contains(word, autoescape=True),
                )
            )
        query = query.order_by(conversations.c.updated.desc()).limit(limit).offset(offset)
        return [Conversation(*row) for row in self.database.rows(query)]

    def conversation(self, owner: str, conversation_id: str) -> Conversation:
        return Conversation(*self._one(_CONVERSATION.where(_owned(owner, conversation_id))))

    def turns(self, owner: str, conversation_id: str, last: int | None = None) -> list[Turn]:
        """Oldest first: all of them, or the `last` few."""
        self.conversation(owner, conversation_id)
        return self._turns(turns.c.conversation == conversation_id, last)

    def turn(self, owner: str, conversation_id: str, turn_id: int) -> Turn:
        self.conversation(owner, conversation_id)
        for turn in self._turns((turns.c.conversation == conversation_id) & (turns.c.id == turn_id)):
            return turn
        raise NotFound("There is no such turn in this conversation.")

    def has_sources(self, owner: str, conversation_id: str) -> bool:
        return any(exchange.result["sources"] for exchange in self.exchanges(owner, conversation_id))

    def rename(self, owner: str, conversation_id: str, title: str) -> None:
        if not title.strip():
            raise InputError("The title is empty. Type a few words.")
        renaming = conversations.update().where(_owned(owner, conversation_id)).values(_titled(title))
        if not self.database.change(renaming):
            raise NotFound(_MISSING)

    def delete(self, owner: str, conversation_id: str) -> None:
        if not self.database.change(conversations.delete().where(_owned(owner, conversation_id))):
            raise NotFound(_MISSING)
        self.database.wipe()

    def forget(self, owner: str) -> None:
        self.database.change(conversations.delete().where(conversations.c.owner == owner))
        self.database.wipe()

    def add(self, owner: str, conversation: Conversation, past: Sequence[Turn]) -> Conversation:
        """Save a whole conversation under a new id, or none of it."""
        with self.database.transaction() as connection:
            new_id = _create(
                connection, owner, conversation.title, conversation.created, conversation.updated
            )
            for turn in past:
                state = "interrupted" if turn.state == "running" else turn.state
                row = {"question": turn.question, "asked": turn.asked, "conversation": new_id, "state": state}
                row |= _ending(turn.question, turn.result, turn.error)
                turn_id = connection.execute(turns.insert().returning(turns.c.id), row).scalar_one()
                if rows := [
                    _event_row(turn_id, event) for event in turn.events if event.kind not in _UNSAVED
                ]:
                    connection.execute(events.insert(), rows)
            check_own_room(connection, owner, self._settings)
            check_shared_room(connection, owner, self._settings)
        return self.conversation(owner, new_id)

    # A turn, as it runs

    def start_turn(self, owner: str, conversation_id: str | None, question: str) -> tuple[str, int]:
        """The ids of the conversation, which is new if none is given, and of the turn."""
        now = datetime.now(UTC)
        with self.database.transaction() as connection:
            check_own_room(connection, owner, self._settings)
            if conversation_id is None:
                conversation_id = _create(connection, owner, question, now, now)
            touching = conversations.update().where(_owned(owner, conversation_id)).values(updated=now)
            if not connection.execute(touching).rowcount:
                raise NotFound(_MISSING)
            adding = turns.insert().values(
                conversation=conversation_id,
                question=question,
                searchable=searchable(question),
                asked=now,
                state="running",
                process=self._process,
                heartbeat=_CLOCK,
            )
            return conversation_id, connection.execute(adding.returning(turns.c.id)).scalar_one()

    def add_event(self, turn_id: int, event: Event) -> None:
        if event.kind not in _UNSAVED:
            with self.database.transaction(durable=False) as connection:
                connection.execute(events.insert().values(_event_row(turn_id, event)))

    def end_turn(
        self, turn_id: int, question: str, result: Result | None, error: str = "", replaces: int | None = None
    ) -> None:
        with self.database.transaction() as connection:
            row = {"state": "finished" if result else "failed"} | _ending(question, result, error)
            connection.execute(turns.update().where(turns.c.id == turn_id).values(row))
            if result:
                connection.execute(
                    events.delete().where(events.c.turn == turn_id, events.c.kind == "answer_text")
                )
            if replaces:
                connection.execute(turns.delete().where(turns.c.id == replaces))

    def keep_alive(self, turn_ids: Collection[int]) -> set[int]:
        """Renew their leases. Returns those that another process has stopped or deleted."""
        renewing = turns.update().where(turns.c.id.in_(turn_ids)).values(heartbeat=_CLOCK)
        with self.database.transaction(durable=False) as connection:
            rows = connection.execute(renewing.returning(turns.c.id, turns.c.stop_asked))
            return set(turn_ids) - {row.id for row in rows if not row.stop_asked}

    def ask_to_stop(self, owner: str, conversation_id: str) -> None:
        self.conversation(owner, conversation_id)
        running = turns.update().where(turns.c.conversation == conversation_id, turns.c.state == "running")
        self.database.change(running.values(stop_asked=True))

    # What memory is made of

    def exchanges(
        self,
        owner: str,
        conversation_id: str,
        *,
        after: int = 0,
        before: int | None = None,
        newest_first: bool = False,
    ) -> Iterator[Exchange]:
        """Answered turns, fetched a few at a time, so that a long conversation costs only what is read."""
        query = (
            sa.select(turns.c.id, turns.c.question, _RESULT_TEXT)
            .join(conversations)
            .where(_owned(owner, conversation_id), turns.c.state == "finished", turns.c.id > after)
            .where(turns.c.id < before if before else sa.true())
            .order_by(turns.c.id.desc() if newest_first else turns.c.id)
            .limit(_PAGE)
        )
        rows = self.database.rows(query)
        while rows:
            for row in rows:
                if (result := _read_result(row.result)) and result["output"]:
                    yield Exchange(row.id, row.question, result)
            further = turns.c.id < rows[-1].id if newest_first else turns.c.id > rows[-1].id
            rows = self.database.rows(query.where(further)) if len(rows) == _PAGE else []

    def summary(self, owner: str, conversation_id: str) -> Summary:
        query = sa.select(*conversations.c["summary", "summary_through"])
        return Summary(*self._one(query.where(_owned(owner, conversation_id))))

    def save_summary(self, owner: str, conversation_id: str, summary: Summary) -> None:
        older = _owned(owner, conversation_id) & (conversations.c.summary_through < summary.through)
        self.database.change(
            conversations.update().where(older).values(summary=summary.text, summary_through=summary.through)
        )

    def _one(self, query: sa.Select) -> sa.Row:
        for row in self.database.rows(query):
            return row
        raise NotFound(_MISSING)

    def _turns(self, wanted: sa.ColumnElement[bool], last: int | None = None) -> list[Turn]:
        # Worked out on reading and never written, so a process that only slept gets its turn back.
        lapsed = (turns.c.state == "running") & (turns.c.heartbeat < _CLOCK - LEASE_SECONDS)
        state = sa.case((lapsed, "interrupted"), else_=turns.c.state).label("state")
        query = sa.select(*turns.c["id", "question", "asked", "error"], _RESULT_TEXT, state).where(wanted)
        rows = self.database.rows(query.order_by(turns.c.id.desc()).limit(last))[::-1]
        if not rows:
            return []
        steps: dict[int, list[Event]] = defaultdict(list)
        saved = sa.select(events.c.turn, _EVENT_TEXT).join(turns).where(wanted, turns.c.id >= rows[0].id)
        for turn_id, data in self.database.rows(saved.order_by(events.c.id)):
            steps[turn_id].append(_read_event(data))
        return [_read_turn(row, tuple(steps[row.id])) for row in rows]

    def _bury_dead_processes(self) -> None:
        """A live process holds its marker locked, so after a crash here no one waits for the lease."""
        self._markers.mkdir(exist_ok=True)
        for marker in self._markers.iterdir():
            with suppress(Timeout):
                with FileLock(marker, timeout=0):
                    left = turns.update().where(turns.c.process == marker.name, turns.c.state == "running")
                    self.database.change(left.values(heartbeat=0))
                marker.unlink(missing_ok=True)


def _owned(owner: str, conversation_id: str) -> sa.ColumnElement[bool]:
    return (conversations.c.id == conversation_id) & (conversations.c.owner == owner)


def _titled(text: str) -> dict[str, str]:
    title = as_title(text)
    return {"title": title, "searchable": searchable(title)}


def _create(connection: sa.Connection, owner: str, title: str, created: datetime, updated: datetime) -> str:
    new_id = uuid4().hex
    row = {"id": new_id, "owner": owner, "created": created, "updated": updated}
    connection.execute(conversations.insert(), row | _titled(title))
    return new_id


def _ending(question: str, result: Result | None, error: str) -> dict[str, object]:
    text = f"{question}\n{result['output']}" if result else question
    return {"result": result, "error": error, "searchable": searchable(text)}


def _event_row(turn_id: int, event: Event) -> dict[str, object]:
    return {"turn": turn_id, "kind": event.kind, "data": to_json(event)}


def _read_turn(row: sa.Row, steps: tuple[Event, ...]) -> Turn:
    result = _read_result(row.result) if row.result else None
    if row.state == "finished" and not result:
        damaged = "The saved answer is damaged and cannot be shown. Ask again."
        return Turn(row.id, row.question, row.asked, "failed", steps, error=damaged)
    return Turn(row.id, row.question, row.asked, row.state, steps, result, row.error)


def _read_result(saved: str) -> Result | None:
    with suppress(ValueError):
        return _RESULT.validate_json(saved)
    return None


def _read_event(saved: str) -> Event:
    with suppress(ValueError):
        return from_json(json.loads(saved))
    return Thought("A saved step is damaged and cannot be shown.")
