"""LangSmith reads its variables once, so each case gets a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.llm.loopback import serving

ASK = """
from langchain_core.language_models import FakeListChatModel
from langchain_core.tracers.langchain import wait_for_all_tracers
from question_answering import load_agent

load_agent(FakeListChatModel(responses=["chat", "Good day"]), []).invoke({"input": "Hello there, Zanzibar"})
wait_for_all_tracers()
"""


@pytest.mark.parametrize("tracing", [True, False])
def test_langsmith_gets_the_run_only_when_it_is_switched_on(tracing):
    received = []

    def langsmith(request):
        received.append(request.body)
        request.send(200, {})

    with serving(langsmith) as address:
        env = os.environ | {"LANGSMITH_ENDPOINT": address, "LANGSMITH_API_KEY": "test"}
        env |= {"LANGSMITH_TRACING": "true", "LANGSMITH_DISABLE_RUN_COMPRESSION": "true"} if tracing else {}
        subprocess.run(
            [sys.executable, "-c", ASK], env=env, cwd=Path(__file__).parents[2], check=True, timeout=120
        )
    if tracing:
        assert b"Zanzibar" in b"".join(received) and b"FakeListChatModel" in b"".join(received)
    else:
        assert received == []
