"""Reads every file, and makes one scenario of it all."""

import contextlib
import gc
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import re2

from ...kube.objects import Object, name_of, namespace_of
from ...model.errors import InputError
from ...model.shape import NodeGroup
from .. import fields, flags, selectors
from ..format import FORMAT_VERSION, Scenario, Workload
from ..notes import Notes
from . import groups, recognition
from .findings import Findings, Pool, blaming
from .kubernetes import CONTROLLER_KINDS
from .machines import MachineTypes
from .templates import Templates, is_built_in
from .workloads import Workloads, apply_fragments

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
_GROUP_OPTION = re.compile(r"(?P<name>[^=]+)=(?P<type>[^:]+):(?P<min>\d{1,9}):(?P<max>\d{1,9})(:(?P<size>\d{1,9}))?")


@dataclass(frozen=True)
class Reading:
    """All that the input came to."""

    scenario: Scenario
    notes: Notes
    pasted_names: dict[str, str]
    """What the report calls each of the scenario's nodes and pods."""
    flags_set_aside: set[str]
    """The names of the flags that were given, but that no scenario may set."""


def read(files: Iterable[str], *, node_groups: Sequence[str] = (), machine_types: Sequence[Path] = ()) -> Reading:
    machines, findings = MachineTypes(machine_types), Findings()
    with _without_garbage_collection():
        for name in files:
            recognition.read_file(findings, name)
        for option in node_groups:
            _add_group(findings, option)
        return assemble(findings, machines)


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, so collecting would only take time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _add_group(findings: Findings, option: str) -> None:
    if not (given := _GROUP_OPTION.fullmatch(option)):
        raise InputError(f"--node-group: {option!r} is not NAME=TYPE:MIN:MAX[:SIZE], such as workers=m5.large:1:10")
    pool = findings.pools.setdefault(given["name"], Pool(given["name"], "--node-group"))
    pool.machine_type, pool.has_final_limits = given["type"], True
    pool.settings |= {part: int(given[part]) for part in ("min", "max", "size") if given[part]}


def assemble(findings: Findings, machines: MachineTypes) -> Reading:
    if not findings.has_any:
        unread = "".join(f" {line}." for line in _with_leftovers(findings).ignored(in_full=False))
        raise InputError(f"there is nothing to replay.{unread} {recognition.explain_input()}")
    apply_fragments(findings)
    selecting = [item for kind in ("Pod", *CONTROLLER_KINDS, *fields.APPLIED) for item in findings.of_kind(kind)]
    selected = set(selectors.label_keys(selecting))
    given = [f"--{name}={value}" for name, values in findings.flags.items() for value in values]
    balances = flags.is_on("balance-similar-node-groups", given)
    layout = groups.lay_out(findings, machines, selected, balances=balances)
    templates = Templates(findings, layout.node_names, selected)
    workloads = Workloads(findings, layout, templates)
    _attach_usage(findings, workloads)
    has_own_cni = any(each.kind == "DaemonSet" and each.name in ("calico-node", "canal") for each in workloads.made)
    with blaming("the input as a whole"):
        scenario = Scenario(
            format="scalecheck-scenario",
            version=FORMAT_VERSION,
            timers=findings.scenario.timers if findings.scenario else "real",
            flags=given + (_overlooked_labels(layout.groups, findings) if balances else []),
            gpu_label=findings.gpu_label or _gpu_label(layout.groups),
            networking=None if has_own_cni else findings.networking,
            node_groups=layout.groups,
            nodes=(findings.scenario.nodes if findings.scenario else {}) | layout.states,
            expander_priorities=_priorities(findings, layout.aliases),
            workloads=workloads.made,
            objects=list(_objects(findings, workloads, templates)),
        )
    return Reading(
        scenario, _with_leftovers(findings), layout.pasted_names | workloads.pasted_names, findings.flags_set_aside
    )


def _with_leftovers(findings: Findings) -> Notes:
    notes = findings.notes
    if findings.flags_set_aside:
        sentence = "Flags set aside, because they are a cloud's own, are about the process, or are unknown"
        notes.ignore(sentence, *sorted(findings.flags_set_aside))
    if findings.kinds_ignored:
        counts = (f"{kind} ({count:,})" for kind, count in sorted(findings.kinds_ignored.items()))
        notes.ignore("Kinds that are not applied", *counts)
    if findings.fields_left_out:
        notes.ignore("Fields that are not read", *sorted(key[:63] for key in findings.fields_left_out))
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
    options = re2.Options()
    options.log_errors = False
    table = {}
    for priority, patterns in findings.priorities.items():
        matched: dict[str, None] = {}
        for pattern in patterns:
            try:
                search = re2.compile(pattern, options).search  # Go's own dialect, and linear whatever was pasted.
            except (re2.error, UnicodeError):
                raise InputError(
                    f"the expander's priorities: {pattern!r} is not a regular expression; was a * lost to Markdown?"
                ) from None
            names = [name for name, others in aliases.items() if any(map(search, {name, *others}))]
            matched |= dict.fromkeys(names)
            if not names:
                findings.notes.ignore("Priority patterns that match no group", pattern)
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
    claims = {
        (each.namespace, volume["persistentVolumeClaim"].get("claimName"))
        for each in workloads.made
        for volume in each.template["spec"].get("volumes", ())
        if "persistentVolumeClaim" in volume
    }
    used = [pasted.item for place, pasted in findings.objects["PersistentVolumeClaim"].items() if place in claims]
    volumes = {claim.get("spec", {}).get("volumeName") for claim in used}
    yield from used
    yield from (
        templates.with_our_node_names(each) for each in findings.of_kind("PersistentVolume") if name_of(each) in volumes
    )
    for kind in fields.APPLIED:
        for item in findings.of_kind(kind):
            if kind == "VerticalPodAutoscaler":
                yield from _retargeted(item, workloads.heirs, findings)
            elif not (kind.startswith("PersistentVolume") or is_built_in(item)):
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
