"""Reads every file, and makes one scenario of it all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...kube.objects import Object, name_of, namespace_of
from ...model.errors import InputError
from ...model.shape import NodeGroup
from ...process.garbage import without_collection
from .. import capacity, fields, flags, selectors, starting_point
from ..format import FORMAT_VERSION, Scenario, Workload
from ..notes import Notes, listing
from . import (
    chart,
    cluster_api,
    custom_resources,
    describe,
    fragments,
    group_option,
    groups,
    kops,
    node_pods,
    recognition,
    terraform,
)
from .findings import Findings, blaming
from .groups import Layout
from .kubernetes import CONTROLLER_KINDS, CUSTOM
from .machines import MachineTypes, searcher
from .templates import Templates, is_built_in
from .workloads import Workloads

_GPU_LABELS = {
    "cloud.google.com/": "cloud.google.com/gke-accelerator",
    "kubernetes.azure.com/": "kubernetes.azure.com/accelerator",
}
# Each cloud's provider overlooks these when it compares groups. Ours overlooks none.
_OVERLOOKED_BY_CLOUDS = (
    *("alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup", "k8s.amazonaws.com/eniConfig", "lifecycle"),
    *("topology.ebs.csi.aws.com/zone", "topology.k8s.aws/zone-id", "topology.gke.io/zone"),
    *("agentpool", "kubernetes.azure.com/agentpool", "topology.disk.csi.azure.com/zone"),
)
_STORAGE_KINDS = ("PersistentVolume", "PersistentVolumeClaim", "StorageClass")


@dataclass(frozen=True)
class Reading:
    """All that the input came to."""

    scenario: Scenario
    notes: Notes
    pasted_names: dict[str, str]
    """What the report calls each of the scenario's nodes and pods."""
    flags_set_aside: set[str]
    """The names of the flags that were given, but that no scenario may set."""


def read(
    files: Iterable[str],
    *,
    node_groups: Sequence[str] = (),
    machine_types: Sequence[Path] = (),
    leave_out: Iterable[str] = (),
) -> Reading:
    """`leave_out` has the names that a refusal offers, of things to replay without."""
    machines, findings = MachineTypes(machine_types), Findings(waived=frozenset(leave_out))
    with without_collection():
        for name in files:
            recognition.read_file(findings, name)
        return assemble(findings, machines, node_groups)


def _finish_reading(findings: Findings, machines: MachineTypes, node_groups: Sequence[str]) -> None:
    """Reads what had to wait for the other files."""
    with blaming("the input as a whole"):
        terraform.finish(findings)
        cluster_api.add_resources(findings)
        recognition.read_inner_objects(findings)
    kops.finish(findings, machines)
    for finish in (cluster_api.finish, chart.finish, describe.finish, custom_resources.finish):
        with blaming("the input as a whole"):
            finish(findings)
    for option in node_groups:
        group_option.add(findings, option)
    for mention in findings.kept["prose flags"]:
        for name, value in mention.item.items():
            if name not in findings.flags and not flags.is_default(name, value):
                advice = "If the autoscaler has it, put it on a line of its own"
                findings.refuse("prose", f"{mention.origin}: a sentence mentions --{name}={value}. {advice}")
    if not findings.has_any:
        unread = "".join(f" {line}." for line in _with_leftovers(findings).ignored(in_full=False))
        raise InputError(
            f"there is nothing to replay.{unread} {recognition.explain_input()}. The least that will do is a "
            "Deployment and --node-group NAME=TYPE:MIN:MAX"
        )
    fragments.apply(findings)


def assemble(findings: Findings, machines: MachineTypes, node_groups: Sequence[str] = ()) -> Reading:
    _finish_reading(findings, machines, node_groups)
    kinds = ("Pod", *CONTROLLER_KINDS, CUSTOM, "RuntimeClass", *fields.APPLIED, *capacity.KINDS)
    selecting = [item for kind in kinds for item in findings.of_kind(kind)]
    selected = set(selectors.label_keys(selecting))
    given = [f"--{name}={value}" for name, values in findings.flags.items() for value in values]
    balances = flags.is_on("balance-similar-node-groups", given)
    layout = groups.lay_out(findings, machines, selected, balances=balances)
    templates = Templates(findings, layout, selected)
    workloads = Workloads(findings, layout, templates)
    _attach_usage(findings, workloads)
    for scale in (each.item for each in findings.kept["scales"]):
        if scale.get("hpa") and (scaled := workloads.heirs.get(scale["target"])):
            scaled.hpa = scale["hpa"]
    objects = list(_objects(findings, workloads, templates))
    _require_zones(findings, layout, [*(each.template["spec"] for each in workloads.made), *objects])
    for label in (each for each in findings.kept["open labels"] if each.item["key"] in selected):
        sentence = f"pods select by the label {label.item['key']}, whose value is not a literal; write it"
        findings.refuse("labels", f"{label.origin}: {sentence}")
    findings.raise_refusals()
    if not workloads.made:
        findings.notes.guess(
            "No workload is given, so no pod needs a node. Add a Deployment with its requests, or the output of "
            "`kubectl get pods,pdb -A -o yaml`"
        )
    has_own_cni = any(each.kind == "DaemonSet" and each.name in ("calico-node", "canal") for each in workloads.made)
    earlier = findings.scenario
    with blaming("the input as a whole"):
        node_pods.carry_static_pods_over(findings, layout, workloads.made)
        own_pods = node_pods.of_platforms(findings, layout, workloads.made)
        scenario = Scenario(
            format="scalecheck-scenario",
            version=FORMAT_VERSION,
            timers=earlier.timers if earlier else "real",
            flags=given + (_overlooked_labels(layout.groups, findings) if balances else []),
            gpu_label=findings.gpu_label or _gpu_label(layout.groups),
            networking=None if has_own_cni else findings.networking,
            node_groups=layout.groups,
            nodes=(earlier.nodes if earlier else {}) | layout.states,
            expander_priorities=_priorities(findings, layout.aliases),
            workloads=[*workloads.made, *own_pods],
            objects=objects + [item for kind in capacity.KINDS for item in findings.of_kind(kind)],
            attach_limit=earlier.attach_limit if earlier else None,
            booting=(earlier.booting if earlier else {}) | layout.booting,
            allowed_disruptions=_allowed_disruptions(findings, workloads.made),
            events=earlier.events if earlier else [],
            duration=earlier.duration if earlier else None,
        )
    if starting_point.WAIVER in findings.waived:
        findings.refuse(starting_point.WAIVER, "")
        for each in scenario.workloads:
            each.pending = 0
    return Reading(
        scenario, _with_leftovers(findings), layout.pasted_names | workloads.pasted_names, findings.flags_set_aside
    )


def _require_zones(findings: Findings, layout: Layout, selecting: list[Object]) -> None:
    """A zone that is named, and that no group is known to be in, may be the one that a group was not known to be in."""
    if layout.with_guessed_zones and (named := sorted(set(selectors.zones(selecting)) - layout.zones)):
        options = " ".join(f"--node-group {name.partition(' ')[0]}=,zone=ZONE" for name in layout.with_guessed_zones)
        findings.refuse(
            "zones", f"pods or volumes name {listing(named)}, but nothing says where the groups are. Add {options}"
        )


def _allowed_disruptions(findings: Findings, workloads: list[Workload]) -> dict[str, int]:
    """Only where the dump has the pods that the budget counted."""
    if starting_point.WAIVER in findings.waived:
        return {}
    namespaces = {each.namespace for each in workloads if each.nodes}
    return (findings.scenario.allowed_disruptions if findings.scenario else {}) | {
        f"{namespace_of(each)}/{name_of(each)}": each["disruptionsAllowed"]
        for each in findings.of_kind("PodDisruptionBudget")
        if "disruptionsAllowed" in each and namespace_of(each) in namespaces
    }


def _with_leftovers(findings: Findings) -> Notes:
    notes = findings.notes
    if findings.flags_set_aside:
        sentence = "Flags set aside, because they are a cloud's own or are about the process"
        notes.ignore(sentence, *sorted(findings.flags_set_aside))
    if findings.kinds_ignored:
        counts = (f"{kind} ({count:,})" for kind, count in sorted(findings.kinds_ignored.items()))
        notes.ignore("Kinds that are not applied", *counts)
    return notes


def _gpu_label(node_groups: list[NodeGroup]) -> str | None:
    keys = {key for group in node_groups for key in group.labels}
    return next((label for prefix, label in _GPU_LABELS.items() if any(key.startswith(prefix) for key in keys)), None)


def _overlooked_labels(node_groups: list[NodeGroup], findings: Findings) -> list[str]:
    if "balancing-label" in findings.flags:
        return []
    # A shape's groups are those of our own cloud.
    pasted = [group for group in node_groups if group.name not in findings.groups | findings.remembered]
    keys = [
        key
        for key in _OVERLOOKED_BY_CLOUDS
        if any(key in group.labels for group in pasted) and key not in findings.flags.get("balancing-ignore-label", ())
    ]
    if keys:
        findings.notes.guess("Balancing overlooks these labels, as the reporter's cloud provider would", *keys)
    return [f"--balancing-ignore-label={key}" for key in keys]


def _priorities(findings: Findings, aliases: dict[str, set[str]]) -> dict[int, list[str]]:
    """The patterns were written for the cloud's names, so each is replaced by the groups that it matches."""
    if findings.priorities and "priority" not in "".join(findings.flags.get("expander", ())):
        findings.notes.ignore("The expander's priorities, which do nothing without --expander=priority")
    table = {}
    for priority, patterns in findings.priorities.items():
        matched: dict[str, None] = {}
        for pattern in patterns:
            with blaming("the expander's priorities"):
                search = searcher(pattern)
            names = [name for name, others in aliases.items() if any(map(search, {name, *others}))]
            matched |= dict.fromkeys(names)
            if not names:
                sentence = "Groups have no other names in the cloud, so these priority patterns match no group"
                findings.notes.guess(sentence, pattern)
        if matched:
            table[priority] = [f"(^|/){name}$" for name in matched]
    return table


def _attach_usage(findings: Findings, workloads: Workloads) -> None:
    for metrics in findings.of_kind("PodMetrics"):
        namespace, name = namespace_of(metrics), name_of(metrics)
        by_prefix = (
            each for each in workloads.made if each.namespace == namespace and name.startswith(f"{each.name}-")
        )
        workload = workloads.of_pod.get((namespace, name)) or max(
            by_prefix, key=lambda each: len(each.name), default=None
        )
        if workload is None:
            findings.notes.ignore("Metrics of pods that were not given", f"{namespace}/{name}")
        elif not workload.usage:
            workload.usage = {each["name"]: each["usage"] for each in metrics.get("containers", ()) if len(each) == 2}


def _objects(findings: Findings, workloads: Workloads, templates: Templates) -> Iterator[Object]:
    for item in templates.claims.in_use(workloads.made):
        yield templates.with_our_node_names(item) if item["kind"] == "PersistentVolume" else item
    for kind in fields.APPLIED:
        for item in findings.of_kind(kind):
            if kind == "VerticalPodAutoscaler":
                yield from _retargeted(item, workloads.heirs, findings)
            elif not (kind in _STORAGE_KINDS or is_built_in(item)):
                yield item


def _retargeted(vpa: Object, heirs: dict[tuple[str, str, str], Workload], findings: Findings) -> Iterator[Object]:
    target, title = vpa.get("spec", {}).get("targetRef", {}), f"{namespace_of(vpa)}/{name_of(vpa)}"
    heir = heirs.get((target.get("kind", ""), namespace_of(vpa), target.get("name", "")))
    if heir is None or heir.kind == "Pod":
        findings.notes.ignore("VPAs whose targets were not given", title)
        return
    if not (heir.usage or vpa.get("status", {}).get("recommendation")):
        findings.notes.guess(
            "Containers use what they request, so these VPAs recommend but resize nothing; add PodMetrics", title
        )
    reference = {"apiVersion": "batch/v1" if heir.kind == "Job" else "apps/v1", "kind": heir.kind, "name": heir.name}
    yield vpa | {"spec": vpa["spec"] | {"targetRef": reference}}
