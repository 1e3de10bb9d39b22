"""Kubernetes quantities (`100m`, `16Gi`, `1e3`) as exact integers, rounded up as the API machinery does."""

import re
from functools import lru_cache

_QUANTITY = re.compile(r"([+-]?)(?=\.?\d)(\d{0,40})\.?(\d{0,40})(?:([KMGTPE])i|[eE]([+-]?\d{1,2})|([numkMGTPE]?))")
_EXPONENTS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}


@lru_cache(maxsize=4096)
def scaled(quantity: str | float, digits: int) -> int:
    """The quantity times `10**digits`. Raises `ValueError` if it is not a quantity."""
    match = _QUANTITY.fullmatch(str(quantity))
    if not match:
        raise ValueError(f"{quantity!r} is not a quantity")
    sign, whole, fraction, binary, exponent, suffix = match.groups()
    amount = int(whole + fraction) << (10 * ("KMGTPE".index(binary) + 1) if binary else 0)
    power = digits - len(fraction) + (int(exponent) if exponent else _EXPONENTS[suffix or ""])
    magnitude: int = amount * 10**power if power >= 0 else -(-amount // 10**-power)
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
