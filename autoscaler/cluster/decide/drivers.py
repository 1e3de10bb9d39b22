"""How the DRA and CSI drivers of a group's nodes compare with what is expected of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ..model.devices import Pool, complete_pools
from ..model.groups import Group
from ..model.nodes import Node
from ..options import Options

ModelOf = Callable[[Group], Node | None]
"""What a group's nodes look like once they have started."""


def awaiting_drivers(
    groups: Iterable[Group], nodes: Sequence[Node], model_of: ModelOf, options: Options, wall: float
) -> set[str]:
    """The new nodes that are Ready before a driver has published their devices or their volume limits."""
    by_id, awaiting = {node.provider_id: node for node in nodes}, set()
    for group in groups:
        members = [by_id[instance.id] for instance in group.instances if instance.id in by_id]
        if not (young := [node for node in members if wall < node.created + options.max_node_startup_time]):
            continue
        # An older node is the only evidence in the first loop, if the cloud's template names no drivers.
        oldest, pools, limits = min(members, key=lambda node: node.created), Counter[str](), set[str]()
        for model in filter(None, (model_of(group), oldest)):
            pools |= complete_pools(model.pools)
            limits.update(model.volume_limits or () if options.enable_csi_node_aware_scheduling else ())
        awaiting |= {
            node.name for node in young if pools - complete_pools(node.pools) or limits - set(node.volume_limits or ())
        }
    return awaiting


def pool_differences(template: Node, node: Node) -> Counter[tuple[str, str]]:
    """Counts by driver the pools that the node is `missing`, those that are `extra`, and those that `mismatch`."""
    promised, found = (Counter(map(_outline, each.pools)) for each in (template, node))
    lacking, surplus = (Counter(each[0] for each in side.elements()) for side in (promised - found, found - promised))
    kinds = {"missing": lacking - surplus, "extra": surplus - lacking, "mismatch": lacking & surplus}
    return Counter({(driver, kind): count for kind, drivers in kinds.items() for driver, count in drivers.items()})


def _outline(pool: Pool) -> tuple[str, int, frozenset[str]]:
    """Without the attributes' values, since those such as a serial number differ from node to node."""
    names = frozenset(name for device in pool.devices[:1] for name, _ in device.traits.attributes)
    return pool.driver, len(pool.devices), names
