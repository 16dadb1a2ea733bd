import socket

import pytest

from question_answering.errors import InputError
from question_answering.launch import open_page, streamlit_arguments


def test_the_page_is_for_this_computer_only_and_reports_nothing():
    flags = set(streamlit_arguments(8501))

    assert {
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=False",
        "--server.headless=True",
    } <= flags
    assert {flag.partition("=")[2] for flag in flags if "allowedHosts" in flag} == {"127.0.0.1", "localhost"}


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="is in use"):
        open_page(taken.getsockname()[1], browser=False)
