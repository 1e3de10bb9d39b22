import importlib

import pytest


@pytest.mark.parametrize("program", ["cluster", "vertical.recommender", "vertical.updater", "vertical.admission"])
def test_a_program_listens_on_loopback_unless_told_otherwise(program):
    options = importlib.import_module(f"scalecheck_autoscaler.{program}.options").Options

    assert options([]).address[0] == "127.0.0.1"
    assert options(["--address=:80"]).address == ("", 80)
