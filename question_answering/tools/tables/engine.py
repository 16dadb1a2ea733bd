"""Runs queries in DuckDB, with no files, no network, and limits on time and memory."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any

import duckdb
from sqlglot import exp

from question_answering.run import current_run
from question_answering.tools.tables.relations import Relation
from question_answering.waiting import TICK, start

MAX_SECONDS = 20.0
_CONFIG: dict[str, Any] = {
    "threads": 1,
    "memory_limit": "400MB",
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "ieee_floating_point_ops": False,  # a division by zero is no figure
}
_SETUP = r"""
CREATE MACRO number_in(cell) AS TRY_CAST(replace(regexp_extract(cell, '-?\d[\d,]*(\.\d+)?'), ',', '') AS DOUBLE);
SET enable_external_access = false;
SET lock_configuration = true;
"""
Row = tuple[Any, ...]


class BadQuery(Exception):
    """The message is written for the model, which may try again."""


class Engine:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def rows(self, query: exp.Expr, limit: int = 1) -> list[Row]:
        sql = query.sql("duckdb", identify=True, comments=False)
        ends = time.monotonic() + MAX_SECONDS
        work = start(lambda: self._connection.sql(sql).limit(limit).fetchall())
        try:
            while not wait([work], TICK).done:
                current_run().check()
                if time.monotonic() > ends:
                    raise BadQuery(f"It ran for more than {MAX_SECONDS:g} seconds.")
            return work.result()
        except duckdb.Error as error:
            raise BadQuery(str(error).split("\n")[0][:200]) from None
        finally:
            while not work.done():
                self._connection.interrupt()
                wait([work], TICK)


@contextmanager
def engine_for(relations: Sequence[Relation]) -> Iterator[Engine]:
    """Each question has its own, which holds only the asker's tables."""
    with duckdb.connect(config=_CONFIG) as connection:
        for relation in relations:
            connection.register(relation.id, relation.arrow)
        connection.execute(_SETUP)
        yield Engine(connection)
