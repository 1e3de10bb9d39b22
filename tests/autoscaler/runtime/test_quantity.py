import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime import quantity

SUFFIXES = {"n": Fraction(1, 10**9), "m": Fraction(1, 1000), "": 1, "k": 1000, "G": 10**9, "E": 10**18}
SUFFIXES |= {"Ki": 2**10, "Gi": 2**30, "Ei": 2**60, "e3": 1000, "E3": 1000, "e-2": Fraction(1, 100)}


@given(st.decimals(0, 10**12, places=4), st.sampled_from(sorted(SUFFIXES)))
def test_a_quantity_is_exact_and_rounds_up(number, suffix):
    exact = Fraction(number) * SUFFIXES[suffix]
    assert quantity.whole(f"{number:f}{suffix}") == math.ceil(exact)
    assert quantity.milli(f"{number:f}{suffix}") == math.ceil(exact * 1000)


@given(st.integers(-(10**24), 10**24))
def test_formatting_loses_nothing(thousandths):
    assert quantity.milli(quantity.format_milli(thousandths)) == thousandths


@pytest.mark.parametrize(("thousandths", "text"), [(0, "0"), (1500, "1500m"), (2000, "2"), (262144 * 10**6, "262144k")])
def test_formatting_is_canonical(thousandths, text):
    assert quantity.format_milli(thousandths) == text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e102", 10**40),
        ("-1e9999999999", -(10**40)),
        ("0e9999999999", 0),
        ("1e-9999999999", 1),
        pytest.param("9" * 5000, 10**40, id="long-whole"),
        pytest.param("1." + "0" * 5000 + "1", 2, id="long-fraction"),
        pytest.param("1" + "0" * 5000 + "e-4999", 10, id="long-and-small"),
    ],
)
def test_every_quantity_that_the_api_takes_is_read(text, value):
    assert quantity.whole(text) == value


@pytest.mark.parametrize("text", ["", ".", "m", "1K", "1ki", "1 Gi", "1.2.3", "1e1.5", "\u0661"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="not a quantity"):
        quantity.whole(text)
