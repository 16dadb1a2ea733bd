import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from question_answering.errors import InputError, ServiceDown, Stopped, ToolError
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.registry import load_tools
from tests.conftest import CLOSED_PORT

pytest.importorskip("mcp")
SCRIPT = str(Path(__file__).with_name("shop_server.py"))
STDIO = {"command": sys.executable, "args": [SCRIPT]}


def tools_of(config, personal=True):
    tools = load_tools(["mcp:shop"], Settings(mcp_servers={"shop": config}, personal=personal))
    return {tool.name.removeprefix("shop_"): tool for tool in tools}


@pytest.fixture(scope="module")
def http():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = subprocess.Popen(
            [sys.executable, SCRIPT, str(listener.fileno())], pass_fds=[listener.fileno()]
        )
        yield {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", "headers": {"X-Key": "sesame"}}
        server.kill()
        server.wait()


@pytest.fixture(params=["stdio", "http"])
def shop(request):
    return tools_of(STDIO if request.param == "stdio" else request.getfixturevalue("http"))


def test_calls_a_tool_with_typed_arguments(shop):
    assert shop["stock"].description == "Count an item in the shop."
    assert shop["stock"].args["shelf"]["type"] == "integer"
    assert shop["stock"].invoke({"item": "사과", "shelf": 3}) == "Shelf 3 holds 12 사과."


def test_a_tools_error_is_passed_on(shop):
    with pytest.raises(ToolError, match="No such item"):
        shop["stock"].invoke({"item": "dodo"})


def test_stop_ends_a_call_and_keeps_the_connection(shop):
    before = shop["process"].invoke({})
    with running(Run()) as run, pytest.raises(Stopped):
        threading.Timer(0.3, run.options.stop.set).start()
        shop["stall"].invoke({})
    assert shop["process"].invoke({}) == before


def test_a_stall_is_an_outage(http, monkeypatch):
    stall = tools_of(http)["stall"]
    monkeypatch.setattr("question_answering.tools.mcp_client.MAX_SECONDS", 0.3)
    with pytest.raises(ServiceDown, match="did not reply"):
        stall.invoke({})


def test_a_result_past_the_limit_is_refused(http):
    with pytest.raises(ToolError, match="more than 500,000"):
        tools_of(http)["catalogue"].invoke({"size": 500_001})


def test_sends_the_configured_headers(http):
    assert tools_of(http, personal=False)["key"].invoke({}) == "sesame"


def test_a_destructive_tool_needs_approval():
    clear = tools_of(STDIO)["clear"]
    with pytest.raises(ToolError, match="needs your approval"):
        clear.invoke({})
    with running(Run(options=Options(approve=lambda action: action == "shop_clear {}"))):
        assert clear.invoke({}) == "Cleared."


def test_a_crashed_server_is_started_again():
    shop = tools_of(STDIO)
    before = shop["process"].invoke({})
    with pytest.raises(ServiceDown):
        shop["crash"].invoke({})
    assert shop["process"].invoke({}) != before


def test_visitors_share_no_session():
    process = tools_of(STDIO, personal=False)["process"]
    assert process.invoke({}) != process.invoke({})


@pytest.mark.parametrize(
    "config", [{"command": "/no/such/program"}, {"url": f"{CLOSED_PORT}/mcp?key=sesame"}]
)
def test_a_server_that_is_down_is_named_without_its_key(config):
    with pytest.raises(ServiceDown, match="MCP server shop failed") as caught:
        tools_of(config)
    assert "sesame" not in str(caught.value)


def test_a_wrong_entry_names_the_remedy():
    with pytest.raises(InputError, match='needs a "url"'):
        tools_of({"args": []})


@pytest.mark.parametrize("name", ["unmarked", "order"])
def test_a_tool_that_is_not_read_only_needs_approval_unless_it_is_listed(http, name):
    with pytest.raises(ToolError, match="approval"):
        tools_of(http)[name].invoke({})
    assert tools_of(http | {"unasked": [name]})[name].invoke({}) == "Done."
