"""Generates scenes, from themes that take turns."""

from collections.abc import Callable

import hypothesis
from hypothesis import strategies

from ..repro.format import Scenario
from . import additions
from .chance import Chance
from .draft import Draft
from .themes import capacity, faults, growth, removal

Theme = Callable[[Chance, Draft], None]
_VARIETIES: dict[Theme, int] = {
    growth.room: 1,
    removal.blockers: 1,
    growth.packing: 1,
    removal.thresholds: 1,
    growth.constraints: 3,
    growth.balancing: 2,
    removal.cycles: 2,
    growth.limits: 3,
    faults.shortages: 4,
    growth.expanders: 2,
    removal.batches: 3,
    capacity.devices: 2,
    faults.slow_nodes: 4,
    growth.templates: 2,
    growth.volumes: 1,
    faults.health: 2,
    removal.spread_out: 2,
    capacity.requests: 2,
    faults.interruptions: 3,
    removal.whole_groups: 3,
    capacity.quotas: 1,
    growth.salvoes: 1,
    removal.slow_pods: 2,
    capacity.buffers: 1,
}
THEMES = [theme for turn in range(max(_VARIETIES.values())) for theme, count in _VARIETIES.items() if turn < count]
"""One round, in which each theme comes once for each of its varieties."""


def theme_of(number: int) -> Theme:
    return THEMES[number % len(THEMES)]


def scene(seed: int, number: int) -> Scenario:
    """The same for the same arguments and release of hypothesis, so that any worker can make any scene."""
    drawn, theme, (rounds, place) = [], theme_of(number), divmod(number, len(THEMES))
    visit = seed + rounds * THEMES.count(theme) + THEMES[:place].count(theme)

    # Hypothesis always begins with the plainest example, and goes on with a random one.
    @hypothesis.seed(f"{seed}/{number}")
    @hypothesis.settings(
        max_examples=2,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategies.data())
    def draw(data: strategies.DataObject) -> None:
        theme(chance := Chance(data, visit), draft := Draft())
        if rounds:  # The first round is left plain, so that a short search sees each theme clearly.
            additions.add_some(chance, draft)
        drawn.append(draft)

    draw()
    return drawn[-1].scenario()
