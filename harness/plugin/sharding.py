"""`--shard I/N`: deals the selected cases out like cards, so that each shard gets its share of every suite."""

import hashlib
from typing import Any

import pytest

from . import options

DEALT = pytest.StashKey[tuple[int, str]]()
"""How many cases this shard has, and a digest of those of all shards."""

_FROM_WORKER = "scalecheck_dealt"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    index, count = config.option.shard
    deck = sorted(items, key=_card)
    hand = set(deck[index - 1 :: count])
    config.hook.pytest_deselected(items=[item for item in items if item not in hand])
    items[:] = [item for item in items if item in hand]
    digest = hashlib.sha256("\n".join(map(_card, deck)).encode()).hexdigest()
    config.stash[DEALT] = dealt = sum(map(options.is_case, items)), digest
    getattr(config, "workeroutput", {})[_FROM_WORKER] = dealt


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if dealt := getattr(node, "workeroutput", {}).get(_FROM_WORKER):
        node.config.stash[DEALT] = dealt


def _card(item: pytest.Item) -> str:
    """The same on machines that keep the files in different places."""
    return f"{item.path.parent.name}/{item.path.name}::{item.nodeid.partition('::')[2]}"
