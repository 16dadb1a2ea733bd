from contextlib import ExitStack, closing

import pytest

from question_answering.history.store import Store
from question_answering.runner import Runner
from question_answering.settings import Settings
from tests.service.helpers import chatty
from tests.service.postgres import postgres, programs


@pytest.fixture(autouse=True)
def no_tools(isolated, monkeypatch):
    monkeypatch.setenv("QA_TOOLS", "")


@pytest.fixture(scope="session")
def postgres_server():
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    with postgres() as url:
        yield url


@pytest.fixture
def on_postgres(postgres_server, isolated, monkeypatch):
    import psycopg

    with psycopg.connect(postgres_server) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    monkeypatch.setenv("QA_DATABASE_URL", postgres_server)


@pytest.fixture(params=["sqlite", "postgres"])
def on_each_database(request):
    if request.param == "postgres":
        request.getfixturevalue("on_postgres")


@pytest.fixture
def store():
    with closing(Store(Settings())) as store:
        yield store


@pytest.fixture
def new_runner():
    with ExitStack() as stack:
        yield lambda llm=None, **settings: stack.enter_context(
            closing(Runner(Settings(**settings), llm or chatty()))
        )
