"""How the cluster's scheduler departs from the default one, as far as that can be simulated."""

from typing import Literal

from msgspec import field

from ...runtime.objects import Frozen, Struct
from . import wire

_SCORING_ONLY = ("ImageLocality", "NodeResourcesBalancedAllocation", "DefaultPreemption")
_FILTERS = ("InterPodAffinity", "NodeAffinity", "NodePorts", "PodTopologySpread", "TaintToleration")
"""Those that can be turned off."""


class _Plugin(Frozen, frozen=True):
    name: str


class _Plugins(Struct):
    enabled: tuple[_Plugin, ...] = ()
    disabled: tuple[_Plugin, ...] = ()


class _Arguments(Struct):
    ignored_resources: tuple[str, ...] = ()
    ignored_resource_groups: tuple[str, ...] = ()
    added_affinity: wire.NodeAffinity = field(default_factory=wire.NodeAffinity)


class _PluginConfig(Struct):
    args: _Arguments = field(default_factory=_Arguments)


class Profile(Struct):
    """The one profile of a KubeSchedulerConfiguration. It is taken to hold for every pod."""

    plugins: dict[str, _Plugins] = field(default_factory=dict)
    plugin_config: tuple[_PluginConfig, ...] = ()

    def __post_init__(self) -> None:
        for plugins in self._filtering():
            for plugin in (*plugins.enabled, *plugins.disabled):
                if plugin.name not in (*_FILTERS, *_SCORING_ONLY):
                    raise ValueError(f"this autoscaler cannot simulate a change to the plugin {plugin.name}")

    def lacks(self, name: str) -> bool:
        return any(_Plugin(name=name) in set(each.disabled) - set(each.enabled) for each in self._filtering())

    def apply(self, pod: wire.Pod) -> wire.Pod:
        """Edits the pod into one that the default scheduler would treat as this one treats it."""
        if not (self.plugins or self.plugin_config):
            return pod
        spec = pod.spec
        spec.affinity = affinity = spec.affinity or wire.Affinity()
        for container in (*spec.containers, *spec.init_containers):
            asked = container.resources
            asked.requests, asked.limits = self._checked(asked.requests), self._checked(asked.limits)
            container.ports = () if self.lacks("NodePorts") else container.ports
        for each in self.plugin_config:
            affinity.node_affinity.required = _both(affinity.node_affinity.required, each.args.added_affinity.required)
        if self.lacks("NodeAffinity"):
            spec.node_selector, affinity.node_affinity = None, wire.NodeAffinity()
        if self.lacks("InterPodAffinity"):
            spec.affinity = wire.Affinity(node_affinity=affinity.node_affinity)
        if self.lacks("PodTopologySpread"):
            spec.topology_spread_constraints = ()
        return pod

    def _checked(self, quantities: wire.Quantities) -> wire.Quantities:
        """Only extended resources, whose names have a domain, can be ignored."""
        return {
            name: amount
            for name, amount in quantities.items()
            if "/" not in name
            or not any(
                name in each.args.ignored_resources or name.partition("/")[0] in each.args.ignored_resource_groups
                for each in self.plugin_config
            )
        }

    def _filtering(self) -> list[_Plugins]:
        return [self.plugins[point] for point in ("multiPoint", "filter") if point in self.plugins]


class Configuration(Struct, kw_only=True):
    kind: Literal["KubeSchedulerConfiguration"]
    profiles: tuple[Profile, ...] = ()
    extenders: tuple[Struct, ...] = ()

    def __post_init__(self) -> None:
        if self.extenders or len(self.profiles) > 1:
            raise ValueError("this autoscaler simulates one profile, and no extender")


def _both(own: wire.NodeSelector | None, added: wire.NodeSelector | None) -> wire.NodeSelector | None:
    if not (own and added):
        return own or added
    return wire.NodeSelector(
        node_selector_terms=tuple(
            wire.NodeTerm(a.match_expressions + b.match_expressions, a.match_fields + b.match_fields)
            for a in own.node_selector_terms
            for b in added.node_selector_terms
        )
    )
