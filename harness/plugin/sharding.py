"""`--shard I/N`: takes every Nth of the selected cases, so that each shard gets its share of every suite."""

import hashlib
from typing import Any

import pytest

from . import cases, options

SHARE = pytest.StashKey[tuple[int, str]]()
"""How many cases this shard has, and a digest of those of all shards."""

_FROM_WORKER = "scalecheck_share"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    index, count = options.value(config, "shard")
    ordered = sorted(items, key=_portable_name)
    own = set(ordered[index - 1 :: count])
    config.hook.pytest_deselected(items=[item for item in items if item not in own])
    items[:] = [item for item in items if item in own]
    digest = hashlib.sha256("\n".join(map(_portable_name, ordered)).encode()).hexdigest()
    config.stash[SHARE] = share = sum(map(cases.is_case, items)), digest
    getattr(config, "workeroutput", {})[_FROM_WORKER] = share


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if share := getattr(node, "workeroutput", {}).get(_FROM_WORKER):
        node.config.stash[SHARE] = share


def _portable_name(item: pytest.Item) -> str:
    """A case's id, which is the same on machines that keep the files in different places."""
    return f"{item.path.parent.name}/{item.path.name}::{item.nodeid.partition('::')[2]}"
