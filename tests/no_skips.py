"""A pytest plugin for CI, where everything is installed: a skip means that something broke."""

import os

import pytest


def pytest_collection_modifyitems(config, items):
    """The public data is not ours to ship, so the tests that read it run only where it is."""
    if not os.environ.get("QA_TEST_DATA"):
        needing = [item for item in items if "public_files" in item.fixturenames]
        config.hook.pytest_deselected(items=needing)
        items[:] = [item for item in items if item not in needing]


def _fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped here. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
