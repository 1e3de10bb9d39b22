"""A histogram with exponentially growing buckets, in which a sample loses half its weight every half-life.

Old weights are never rewritten. Newer samples get larger weights instead, relative to a reference time, which is moved
on before the weights could overflow.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Self

NEVER = -62135596800.0  # the first instant of year 1, which the API writes as null
GROWTH = 1.05
NEGLIGIBLE = 0.0001
MAX_EXPONENT = 100
HEAVIEST_SAVED = 10_000

_LOG_GROWTH = math.log(GROWTH)


def _growth_to_the(exponent: int) -> float:
    """Square and multiply. `**` can differ in the last bit, which moves a truncated recommendation by a byte."""
    result, square = 1.0, GROWTH
    while exponent:
        if exponent & 1:
            result *= square
        square *= square
        exponent >>= 1
    return result


class Scale:
    """The buckets of one resource: each is 5% wider than the one before, and the last has no upper edge."""

    def __init__(self, first_width: float, top: float) -> None:
        self._first_width = first_width
        self.last = math.ceil(self._position(top))
        starts = [first_width * (_growth_to_the(n) - 1) / (GROWTH - 1) for n in range(self.last + 1)]
        self.ceilings = [*starts[1:], starts[-1]]

    def _position(self, value: float) -> float:
        return math.log(value * (GROWTH - 1) / self._first_width + 1) / _LOG_GROWTH

    def bucket(self, value: float) -> int:
        return 0 if value < self._first_width else min(int(self._position(value)), self.last)


CORES = Scale(0.01, 1000.0)
BYTES = Scale(1e7, 1e12)


class Histogram:
    __slots__ = ("half_life", "reference", "scale", "total", "weights")

    def __init__(self, scale: Scale, half_life: float) -> None:
        self.scale = scale
        self.half_life = half_life
        self.reference = NEVER
        self.weights: dict[int, float] = {}
        self.total = 0.0

    def add(self, value: float, weight: float, at: float) -> None:
        weight *= self._recency(at)
        bucket = self.scale.bucket(value)
        self.weights[bucket] = self.weights.get(bucket, 0.0) + weight
        self.total += weight

    def remove(self, value: float, weight: float, at: float) -> None:
        weight *= self._recency(at)
        bucket = self.scale.bucket(value)
        left = self.weights.pop(bucket, 0.0) - weight
        if left >= NEGLIGIBLE:
            self.weights[bucket] = left
        self.total = self.total - weight if self.total - weight >= NEGLIGIBLE else 0.0

    def absorb(self, other: Self) -> None:
        if other.reference > self.reference:
            self._rebase(other.reference)
        factor = self._fading(other.reference, self.reference)
        for bucket, weight in other.weights.items():
            self.weights[bucket] = self.weights.get(bucket, 0.0) + weight * factor
        self.total += other.total * factor

    def percentiles(self, fractions: Iterable[float]) -> list[float]:
        """For each fraction, the upper edge of the bucket in which that much of the weight is reached; 0 if empty."""
        buckets = self._occupied()
        if not buckets:
            return [0.0 for _ in fractions]
        running = list(accumulate([self.weights[bucket] for bucket in buckets]))
        last = len(buckets) - 1
        return [self.scale.ceilings[buckets[bisect_left(running, part * self.total, 0, last)]] for part in fractions]

    def saved_weights(self) -> dict[int, int]:
        """The weights as whole numbers, the heaviest being 10,000."""
        buckets = self._occupied()
        if not buckets:
            return {}
        ratio = HEAVIEST_SAVED / max(self.weights.values())
        return {bucket: saved for bucket in buckets if (saved := _nearest(self.weights[bucket] * ratio))}

    def restore(self, saved: Mapping[int, int], total: float, reference: float) -> None:
        if total < 0 or any(weight < 0 for weight in saved.values()):
            raise ValueError("a weight is negative")
        if strays := [bucket for bucket in saved if not 0 <= bucket <= self.scale.last]:
            raise ValueError(f"bucket {strays[0]} is not between 0 and {self.scale.last}")
        self.reference = reference
        if saved_total := sum(saved.values()):
            ratio = total / saved_total
            self.weights = {bucket: weight * ratio for bucket, weight in saved.items()}
            self.total = total

    def _occupied(self) -> Sequence[int]:
        """The buckets from the first to the last whose weight matters."""
        buckets = sorted(self.weights)
        start, end = 0, len(buckets)
        while start < end and self.weights[buckets[start]] < NEGLIGIBLE:
            start += 1
        while start < end and self.weights[buckets[end - 1]] < NEGLIGIBLE:
            end -= 1
        return buckets[start:end]

    def _recency(self, at: float) -> float:
        if at > self.reference + MAX_EXPONENT * self.half_life:
            self._rebase(at)
        return math.exp2((at - self.reference) / self.half_life)

    def _rebase(self, near: float) -> None:
        """References are whole half-lives apart, so that moving between them scales weights without rounding."""
        reference = NEVER + _nearest((near - NEVER) / self.half_life) * self.half_life
        factor = self._fading(self.reference, reference)
        self.weights = {bucket: weight * factor for bucket, weight in self.weights.items() if weight * factor}
        self.total *= factor
        self.reference = reference

    def _fading(self, old_reference: float, new_reference: float) -> float:
        return math.ldexp(1.0, _nearest((old_reference - new_reference) / self.half_life))


def _nearest(value: float) -> int:
    return math.floor(value + 0.5)
