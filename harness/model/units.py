"""Kubernetes quantities, Go durations and API timestamps."""

import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import durationpy
from kubernetes.utils import parse_quantity

Quantity = int | float | str
FOREVER = "forever"
_LARGEST_AMOUNT = 2**63


def amount(quantity: Quantity) -> Decimal:
    """The exact value of `250m`, `16Gi` or `4`."""
    try:
        value: Decimal = parse_quantity(str(quantity))
        valid = 0 <= value < _LARGEST_AMOUNT
    except (ValueError, ArithmeticError, IndexError):
        valid = False
    if not valid:
        raise ValueError(f"{quantity!r} is not a quantity such as 4, 250m or 16Gi")
    return value


def quantity_text(value: Decimal) -> str:
    """The value as the API writes it, rounded up to a thousandth."""
    millis = math.ceil(value * 1000)
    return f"{millis}m" if millis % 1000 else str(millis // 1000)


def seconds(duration: str) -> float:
    """The length of `90s`, `1h30m` or `forever`."""
    if duration.lower() == FOREVER:
        return math.inf
    try:
        length: float = durationpy.from_str(duration).total_seconds()
    except (durationpy.DurationError, OverflowError):
        length = -1
    if length < 0:
        raise ValueError(f"{duration!r} is not a duration such as 90s, 1h30m or {FOREVER}")
    return length


def timestamp(seconds_ago: float = 0) -> str:
    return _format(datetime.now(UTC) - timedelta(seconds=seconds_ago))


def earlier(stamp: str, by_seconds: float) -> str:
    return _format(datetime.fromisoformat(stamp) - timedelta(seconds=by_seconds))


def _format(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
