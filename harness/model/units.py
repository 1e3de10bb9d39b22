"""Kubernetes quantities, Go durations and API timestamps."""

import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import durationpy
from kubernetes.utils import parse_quantity

Quantity = int | float | str
FOREVER = "forever"
_LARGEST_AMOUNT = 2**63
_LONGEST_MOVE = 3650 * 24 * 3600  # Seconds.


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


def finite_seconds(duration: str) -> float:
    """The length of a span that the clock is to be moved by."""
    if (length := seconds(duration)) > _LONGEST_MOVE:
        raise ValueError(f"the clock cannot be moved by {duration}; the limit is ten years")
    return length


def duration_text(length: float) -> str:
    """Seconds as a person would write them: `2.5s`, `10m` or `1h30m5s`."""
    minutes, rest = divmod(round(length, 3), 60)
    parts = zip((*divmod(minutes, 60), round(rest, 3)), "hms", strict=True)
    return "".join(f"{count:g}{unit}" for count, unit in parts if count) or "0s"


def timestamp(seconds_ago: float = 0) -> str:
    return _format(datetime.now(UTC) - timedelta(seconds=seconds_ago))


def earlier(stamp: str, by_seconds: float) -> str:
    """A timestamp with a fraction keeps it, because the API demands one in a Lease."""
    moment = datetime.fromisoformat(stamp) - timedelta(seconds=by_seconds)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ") if "." in stamp else _format(moment)


def _format(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
