"""A pytest plugin: once one of a function's parameters has failed, its others are skipped."""

import pytest

failed = set()


def pytest_runtest_setup(item):
    if item.nodeid.partition("[")[0] in failed:
        pytest.skip("another of its parameters has failed")


def pytest_runtest_logreport(report):
    if report.failed:
        failed.add(report.nodeid.partition("[")[0])
