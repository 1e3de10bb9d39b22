"""Marks for the changes and reports in upstream's repository that cases come from."""

import pytest

_REPOSITORY = "https://github.com/kubernetes/autoscaler"


def pull(*numbers: int) -> pytest.MarkDecorator:
    return pytest.mark.source(*(f"{_REPOSITORY}/pull/{number}" for number in numbers))


def report(*numbers: int) -> pytest.MarkDecorator:
    return pytest.mark.source(*(f"{_REPOSITORY}/issues/{number}" for number in numbers))
