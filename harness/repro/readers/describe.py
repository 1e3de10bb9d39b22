"""Turns the output of `kubectl describe` into the objects that it shows."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...kube.objects import Object
from ...model.shape import parse_taint
from ..cluster_annotation import CLUSTER_ANNOTATION
from . import kubernetes, status
from .findings import Findings, Pasted
from .templates import MIRROR_ANNOTATION

START = re.compile(
    r"^ {0,40}(?:Name: +\S+ *\n\s{0,80}(?:Namespace|Roles?|Labels|Priority|Node):|"
    r"(?:Non-terminated Pods|Allocatable|Containers):)",
    re.MULTILINE,
)
WAIVER = "describe"

_NEXT_OBJECT = re.compile(r"^(?=Name: )", re.MULTILINE)
_POD_ROW = re.compile(r"(\S+) +(\S+) +(\S+) \(\d+%\S*\) +\S+ \(\d+%\S*\) +(\S+) \(\d+%.*")
_TOLERATION = re.compile(
    r"(?P<key>[^=:\s]*)(=(?P<value>[^:\s]*))?(:(?P<effect>\w+))?(?P<exists> op=Exists)?( for \d+s)?"
)
_SPREAD = re.compile(r"(\S+):(\w+) when max skew (\d+) is exceeded(?: for selector (.*))?")
_REQUIREMENT = re.compile(r"(!?)([\w./-]+)(?:(!?=+)([\w.-]*)| (in|notin) \(([^)]*)\))?")
_CONDITION = re.compile(r"(\w+) +(True|False|Unknown)\b.*")
_UNSEEN_RULE = re.compile(r"pod (anti-)?affinity|pods anti-affinity")
_GENERATED = "[bcdfghjklmnpqrstvwxz2-9]"
_DEEPEST = 8


@dataclass
class _Entry:
    """A line, and the lines that are indented under it."""

    line: str = ""
    children: list["_Entry"] = field(default_factory=list)

    @property
    def key(self) -> str:
        return self.line.partition(":")[0]

    @property
    def value(self) -> str:
        value = self.line.partition(":")[2].strip()
        return "" if value == "<none>" else value

    @property
    def values(self) -> list[str]:
        """A list starts on the line of its key."""
        return [each for each in (self.value, *(child.line for child in self.children)) if each]

    def __getitem__(self, key: str) -> "_Entry":
        return next((child for child in self.children if child.key == key), _Entry())

    def mapping(self) -> dict[str, str]:
        pairs = (re.split(r"=|: *", each, maxsplit=1) for each in self.values)
        return {pair[0]: pair[1].strip() for pair in pairs if len(pair) == 2}

    def all_text(self) -> str:
        return "\n".join([self.line, *(child.all_text() for child in self.children)])


def read(findings: Findings, text: str, origin: str) -> None:
    for part in filter(str.strip, _NEXT_OBJECT.split(textwrap.dedent(text))):
        top = _tree(part)
        keys = {child.key for child in top.children}
        containers = [_container(each) for each in top["Pod Template"]["Containers"].children]
        if kubernetes.runs_a_subject(findings, {"containers": containers}, origin):
            findings.notes.ignore("Read for their flags, and not deployed", origin)
        elif "Endpoints" in keys or {"No resource quota.", "No LimitRange resource."} <= keys:
            findings.notes.ignore("Descriptions of Services, and of Namespaces without limits", origin)
        elif keys & {"Pod Template", "Selector"}:
            findings.refuse(
                WAIVER, f"{origin}: `describe` leaves out part of a controller; ask for `kubectl get -o yaml`"
            )
        elif "Data" in keys:
            _read_config_map(findings, top, part, origin)
        elif keys & {"Roles", "Taints", "Allocatable", "Non-terminated Pods"}:
            _read_node(findings, top, origin)
        elif keys & {"Containers", "Node", "Node-Selectors", "Controlled By"}:
            _read_pod(findings, top, origin)
        else:
            findings.refuse(
                WAIVER, f"{origin}: `describe` is read only of nodes and pods; ask for `kubectl get -o yaml`"
            )


def resources_in(text: str) -> Object | None:
    """The requests and limits of a container, if that is all that has been cut out of a description."""
    if len(text) > 1000 or not re.fullmatch(r"(\s*(Limits|Requests): *(\n +[a-z][\w./-]*: +\S+ *)+){1,2}\s*", text):
        return None
    _, *parts = re.split("(Limits|Requests):", text)
    return {
        name.lower(): dict(re.findall(r"(\S+): +(\S+)", lines))
        for name, lines in zip(parts[::2], parts[1::2], strict=True)
    }


def _tree(text: str) -> _Entry:
    stack = [(-1, _Entry())]
    for line in filter(str.strip, text.expandtabs().splitlines()):
        indent = len(line) - len(line.lstrip())
        while stack[-1][0] >= indent or len(stack) > _DEEPEST:
            stack.pop()
        stack[-1][1].children.append(entry := _Entry(line.strip()))
        stack.append((indent, entry))
    return stack[0][1]


def _read_config_map(findings: Findings, top: _Entry, text: str, origin: str) -> None:
    if found := re.search(r"(?ms)^(status|priorities):\n----\n(.*?)(?:^BinaryData|^Events:|\Z)", text):
        document = {"metadata": {"name": top["Name"].value}, "data": {found[1]: found[2]}}
        kubernetes.READERS["configmap"](findings, document, origin)
    else:
        status.read_old(findings, text)


def _metadata(top: _Entry) -> Object:
    # A long value is printed on lines of its own, and no autoscaler reads any of those.
    annotations = {
        key: value for key, value in top["Annotations"].mapping().items() if re.fullmatch(r"[\w./-]+", key) and value
    }
    annotations.pop(CLUSTER_ANNOTATION, None)
    return {"name": top["Name"].value or None, "labels": top["Labels"].mapping(), "annotations": annotations}


def _conditions(top: _Entry) -> list[Object]:
    rows = (_CONDITION.fullmatch(each) for each in top["Conditions"].values)
    return [{"type": row[1], "status": row[2]} for row in rows if row]


def _read_node(findings: Findings, top: _Entry, origin: str) -> None:
    if not top["Name"].value:
        findings.refuse(WAIVER, f"{origin}: this is only part of a node; add its description from `Name:` on")
        return
    taints = [parse_taint(each) for each in top["Taints"].values]
    node = {
        "metadata": _metadata(top),
        "spec": {
            "taints": taints,
            "unschedulable": top["Unschedulable"].value or None,
            "providerID": top["ProviderID"].value,
        },
        "status": {
            "capacity": top["Capacity"].mapping(),
            "allocatable": top["Allocatable"].mapping(),
            "conditions": _conditions(top),
        },
    }
    kubernetes.READERS["node"](findings, node, origin)
    for row in filter(None, map(_POD_ROW.fullmatch, top["Non-terminated Pods"].values)):
        findings.shows_node_pods = True
        findings.kept["listed pods"].append(Pasted(_listed_pod(row, top["Name"].value, taints), origin))


def _listed_pod(row: re.Match[str], node: str, taints: list[dict[str, str]]) -> Object:
    """The table has only names and requests, so a pod's controller is told by the form of its name."""
    namespace, name, cpu, memory = row.groups()
    metadata: Object = {"name": name, "namespace": namespace}
    if name.endswith(f"-{node}"):
        metadata["annotations"] = {MIRROR_ANNOTATION: "true"}
    for kind, suffix in (
        ("ReplicaSet", f"-{_GENERATED}{{6,10}}-{_GENERATED}{{5}}"),
        ("Job", rf"-\d{{8,10}}-{_GENERATED}{{5}}"),
        ("StatefulSet", r"-\d{1,4}"),
        ("DaemonSet", f"-{_GENERATED}{{5}}"),
    ):
        if "annotations" not in metadata and (owner := re.fullmatch(f"(.+){suffix}", name)):
            metadata.setdefault("ownerReferences", [{"kind": kind, "name": owner[1]}])
    is_daemon = any(each["kind"] == "DaemonSet" for each in metadata.get("ownerReferences", ()))
    spec = {
        "nodeName": node,
        "containers": [{"name": "main", "resources": {"requests": {"cpu": cpu, "memory": memory}}}],
        "tolerations": [{"operator": "Exists"}]
        if is_daemon
        else [each for each in taints if "kubernetes.io/" not in each["key"]],
    }
    return {"metadata": metadata, "spec": spec, "status": {"phase": "Running"}}


def finish(findings: Findings) -> None:
    """A pod that is given in full outranks its line in a node's table."""
    for pasted in findings.kept["listed pods"]:
        metadata = pasted.item["metadata"]
        if (metadata["namespace"], metadata["name"]) not in findings.objects["Pod"]:
            sentence = "Pods in a node's table have the controllers that their names suggest, and no rules of placement"
            findings.notes.guess(sentence, f"{metadata['namespace']}/{metadata['name']}")
            kubernetes.READERS["pod"](findings, pasted.item, pasted.origin)


def _read_pod(findings: Findings, top: _Entry, origin: str) -> None:
    name, events = top["Name"].value, top["Events"].all_text()
    containers = [_container(each) for each in top["Containers"].children if each.children]
    if not containers:
        findings.refuse(
            WAIVER, f"{origin}: the pod {name} is described without its containers; add them, with their requests"
        )
        return
    node, phase = top["Node"].value.partition("/")[0], top["Status"].value.partition(" ")[0]
    verdict = "".join(re.findall(r"FailedScheduling.*", events)[-1:])
    has_unseen_rule = _UNSEEN_RULE.search(verdict) or (
        "node affinity/selector" in verdict and not top["Node-Selectors"].values
    )
    if has_unseen_rule and not node:
        findings.refuse(
            WAIVER, f"{origin}: {name} waits on an affinity, which `describe` omits; ask for `kubectl get -o yaml`"
        )
    findings.notes.guess("Described pods have no affinity, because `describe` does not show it", name)
    kind, _, owner = top["Controlled By"].value.partition("/")
    metadata = _metadata(top) | {
        "namespace": top["Namespace"].value or None,
        "ownerReferences": [{"kind": kind, "name": owner}] if owner else None,
        "deletionTimestamp": "now" if phase == "Terminating" else None,
    }
    spec = {
        "nodeName": node or None,
        "priority": top["Priority"].value or None,
        "priorityClassName": top["Priority Class Name"].value or top["PriorityClassName"].value or None,
        "containers": containers,
        "initContainers": [_container(each) for each in top["Init Containers"].children],
        "overhead": top["Overhead"].mapping(),
        "nodeSelector": top["Node-Selectors"].mapping(),
        "tolerations": [*map(_toleration, top["Tolerations"].values)],
        "topologySpreadConstraints": [*map(_spread, top["Topology Spread Constraints"].values)],
        "volumes": list(_volumes(top)),
    }
    conditions = [each for each in _conditions(top) if each["type"] != "PodScheduled"]
    conditions += [] if node else [{"type": "PodScheduled", "status": "False", "message": verdict}]
    kubernetes.READERS["pod"](
        findings, {"metadata": metadata, "spec": spec, "status": {"phase": phase, "conditions": conditions}}, origin
    )


def _container(entry: _Entry) -> Object:
    host_ports = re.findall(r"([1-9]\d*)/(\w+)", entry["Host Port"].value or entry["Host Ports"].value)
    return {
        "name": entry.key,
        "image": entry["Image"].value,
        "command": [line for part in ("Command", "Args") for line in entry[part].all_text().splitlines()[1:]],
        "resources": {"requests": entry["Requests"].mapping(), "limits": entry["Limits"].mapping()},
        "ports": [{"containerPort": port, "hostPort": port, "protocol": protocol} for port, protocol in host_ports],
    }


def _toleration(line: str) -> Object:
    if not (found := _TOLERATION.fullmatch(f" {line}" if line.startswith("op=") else line)):
        raise ValueError(f"{line[:80]!r} is not a toleration")
    is_any_value = found["exists"] or not found["key"]
    return {key: found[key] or None for key in ("key", "value", "effect")} | {
        "operator": "Exists" if is_any_value else None
    }


def _spread(line: str) -> Object:
    if not (found := _SPREAD.fullmatch(line)):
        raise ValueError(f"{line[:80]!r} is not a topology spread constraint")
    expressions = []
    for negated, key, relation, value, membership, values in _REQUIREMENT.findall(found[4] or ""):
        if relation or membership:
            operator = "NotIn" if relation == "!=" or membership == "notin" else "In"
            expressions.append({"key": key, "operator": operator, "values": (values or value).split(",")})
        else:
            expressions.append({"key": key, "operator": "DoesNotExist" if negated else "Exists"})
    selector = {"matchExpressions": expressions} if expressions else None
    return {"topologyKey": found[1], "whenUnsatisfiable": found[2], "maxSkew": found[3], "labelSelector": selector}


def _volumes(top: _Entry) -> Iterator[Object]:
    for entry in top["Volumes"].children:
        sources: dict[str, Object] = {
            "EmptyDir": {"emptyDir": {"medium": entry["Medium"].value or None}},
            "HostPath": {"hostPath": {}},
            "PersistentVolumeClaim": {"persistentVolumeClaim": {"claimName": entry["ClaimName"].value}},
        }
        if source := sources.get(entry["Type"].value.partition(" ")[0]):
            yield {"name": entry.key, **source}
