"""CPU in millicores and memory in bytes: the only two resources that the VPA manages."""

from collections.abc import Mapping

from ..runtime.quantity import format_milli, milli, whole

CPU, MEMORY = "cpu", "memory"
RESOURCES = (CPU, MEMORY)

Amounts = dict[str, int]
Quantities = dict[str, str | int | float]


def parse_amounts(quantities: Quantities) -> Amounts:
    """Raises `ValueError`."""
    amounts = {}
    if CPU in quantities:
        amounts[CPU] = milli(quantities[CPU])
    if MEMORY in quantities:
        amounts[MEMORY] = whole(quantities[MEMORY])
    # The VPA's schema lets them through, and the API server would refuse every pod that was given one.
    if amounts.get(CPU, 0) < 0 or amounts.get(MEMORY, 0) < 0:
        raise ValueError(f"{quantities} has a negative amount")
    return amounts


def format_amounts(amounts: Mapping[str, int]) -> Quantities:
    return {name: format_milli(amount) if name == CPU else _format_bytes(amount) for name, amount in amounts.items()}


def _format_bytes(amount: int) -> str:
    for suffix in ("", "Ki", "Mi", "Gi", "Ti", "Pi"):
        if amount % 1024 or not amount:
            return f"{amount}{suffix}"
        amount //= 1024
    return f"{amount}Ei"


def clamped(amounts: Amounts, minimum: Amounts, maximum: Amounts) -> Amounts:
    """A bound of zero is no bound, and the maximum wins over the minimum."""
    if not (minimum or maximum):
        return amounts
    raised = {name: max(amount, minimum.get(name, 0)) for name, amount in amounts.items()}
    return {name: min(amount, maximum.get(name) or amount) for name, amount in raised.items()}


def divided_up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)
