"""Kubernetes quantities (`100m`, `16Gi`, `1e3`) as exact integers, rounded up as the API machinery does."""

import re
from functools import lru_cache

_QUANTITY = re.compile(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:([KMGTPE])i|[eE]([+-]?\d{1,20})|([numkMGTPE]?))", re.ASCII)
_EXPONENTS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_LARGEST_POWER = 40
"""The API takes any exponent. Amounts stop at this power of ten, which no machine has and which fits a float."""
_EXACT_DIGITS = 200


@lru_cache(maxsize=4096)
def scaled(quantity: str | float, digits: int) -> int:
    """The quantity times `10**digits`. Raises `ValueError` if it is not a quantity."""
    match = _QUANTITY.fullmatch(str(quantity))
    if not match:
        raise ValueError(f"{quantity!r} is not a quantity")
    sign, whole, fraction, binary, exponent, suffix = match.groups()
    figures = (whole + fraction).lstrip("0")
    kept, dropped = figures[:_EXACT_DIGITS], figures[_EXACT_DIGITS:]
    amount = (int(kept or 0) + bool(dropped.strip("0"))) << (10 * ("KMGTPE".index(binary) + 1) if binary else 0)
    power = digits + len(dropped) - len(fraction) + (int(exponent) if exponent else _EXPONENTS[suffix or ""])
    # Beyond these bounds the result is the same, and the power would take long to compute.
    power = max(-2 * _EXACT_DIGITS, min(power, _LARGEST_POWER + digits))
    magnitude: int = amount * 10**power if power >= 0 else -(-amount // 10**-power)
    magnitude = min(magnitude, 10 ** (_LARGEST_POWER + digits))
    return -magnitude if sign == "-" else magnitude


def milli(quantity: str | float) -> int:
    """Thousandths: `milli("1.5") == 1500`."""
    return scaled(quantity, 3)


def whole(quantity: str | float) -> int:
    """Whole units: `whole("1Ki") == 1024`."""
    return scaled(quantity, 0)


def format_milli(thousandths: int) -> str:
    """The canonical decimal form: `1500m`, `2`, `262144k`."""
    for suffix in ("m", "", "k", "M", "G", "T", "P"):
        if thousandths % 1000 or (thousandths == 0 and not suffix):
            return f"{thousandths}{suffix}"
        thousandths //= 1000
    return f"{thousandths}E"
