"""Reads the commands that make clusters, groups and Deployments, as the files that would do the same."""

import dataclasses
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...kube.objects import Object
from ...model import documents
from ...model.shape import parse_taint
from ..fields import integer, whole
from . import arguments, cloud_apis, eksctl, kops, kubelets, kubernetes, resizing, schemas, shell
from . import terraform_aks as aks
from . import terraform_gke as gke
from .findings import Findings, Pasted, blaming
from .hcl import Body
from .hcl_values import Instance, Scope
from .text import MAX_TEXT_BYTES, Block

_GLOBAL = r"(?:--(?:project|account|verbosity)[ =]\S+ +|--quiet +|-q +){0,3}"
_GCLOUD = rf"gcloud +{_GLOBAL}(?:alpha +|beta +)?container +{_GLOBAL}"
_CREATING = (
    r"eksctl +create +(?:cluster|nodegroup|ng)|kops +create +cluster|az +aks +(?:create|nodepool +add)|"
    rf"{_GCLOUD}(?:clusters|node-pools) +create|aws +eks +create-nodegroup|"
    r"kubectl +(?:-n +\S+ +)?(?:scale|autoscale|create +deploy(?:ment)?|run(?!.*--rm))"
)
_RESIZING = (
    r"eksctl +scale +(?:nodegroup|ng)|az +aks +(?:nodepool +)?(?:scale|update(?=.*(?:-count|autoscaler)))|"
    rf"{_GCLOUD}\S+ +(?:resize|update(?=.*(?:-nodes|autoscaling)))"
)
_CHANGING = (
    rf"kops +(?:edit|set) +(?:ig|instancegroups?)|{_GCLOUD}clusters +create-auto|aws +eks +update-nodegroup-config|"
    r"kubectl +(?:-n +\S+ +)?(?:taint|cordon|drain|label +nodes?|set +resources)"
)
_COMMAND = re.compile(
    rf"(?:^(?P<indent>\s*){shell.PROMPT}|`{shell.PROMPT})"
    rf"(?:(?P<name>{_CREATING}|{_RESIZING})|(?P<other>{_CHANGING}))(?= )"
)
_GCLOUD_PLACE = re.compile(r"""^[^#]*\bgcloud +config +set +compute/(zone|region) +["']?([\w${}-]+)""")
_HELM_FILE = re.compile(r"\bhelm +(?:install|upgrade|template) (?=.*cluster-autoscaler).* (?:-f|--values)[ =](?!-)")
_KOPS_FILE = re.compile(r"\bkops +(?:replace|create) .*(?:-f|--filename)[ =](?!-)")
_TOOL = re.compile(r"\b(?:eksctl|kops|gcloud|az|aws|kubectl|helm) ")
_MOST_COMMANDS = 200
_USUAL_AKS_TYPE = "Standard_DS2_v2"
# Nothing hangs on these, so a variable may stand for them.
_OF_NO_WEIGHT = re.compile(r"(?i).*(name|cluster|region|location|version|tags|cloudLabels|subnets|workload_pool)\W*")
_KOPS_CNIS = {
    "kube-router": "kuberouter",
    "flannel-vxlan": "flannel",
    "flannel-udp": "flannel",
    "cilium-etcd": "cilium",
    "amazon-vpc-routed-eni": "amazonvpc",
    "kopeio-vxlan": "kopeio",
}


def take(findings: Findings, block: Block, *, is_structured: bool) -> Block:
    """Reads the block's commands, and returns the rest. Among YAML, an indented command is some pod's own."""
    if len(block.text) > MAX_TEXT_BYTES:
        return block
    if not is_structured:
        shell.note_assignments(block.text, findings.shell_variables)
    if not _TOOL.search(block.text):
        return block
    lines = block.text.split("\n")
    for numbers, line in shell.logical_lines(block.text):
        found = _COMMAND.search(line[:300]) if _TOOL.search(line) else None
        if place := _GCLOUD_PLACE.search(line[:300]):
            findings.kept[f"gcloud {place[1]}"] = [
                Pasted({"location": shell.expand(place[2], findings.shell_variables)}, "")
            ]
        elif _HELM_FILE.search(line[:1000]):
            findings.kept["values elsewhere"].append(Pasted({"key": "values"}, f"{block.origin}: helm"))
        elif _KOPS_FILE.search(line[:300]):
            findings.kept["kops files"].append(Pasted({}, f"{block.file}, line {block.first_line + numbers.start}"))
        elif found and not (is_structured and found["indent"] != ""):
            origin = f"{block.file}, line {block.first_line + numbers.start}"
            rest = shell.expand(line[found.end() :], findings.shell_variables)
            with blaming(origin):
                if _read(findings, found, rest, origin):
                    lines[numbers.start : numbers.stop] = [""] * len(numbers)
    if (rest := "\n".join(lines)) == block.text:
        return block
    return dataclasses.replace(block, text=rest if is_structured else shell.ASSIGNMENT.sub("", rest), is_script=True)


def _read(findings: Findings, found: re.Match[str], rest: str, origin: str) -> bool:
    if found["other"]:
        advice = "give the objects as they are afterwards"
        findings.refuse("commands", f"{origin}: `{found['other']}` changes the cluster, and is not read; {advice}")
        return True
    name = found["name"]
    tool = name.split()[0]
    # These take no value, and often stand before the name.
    rest = re.sub(r" (-i|-t|-it|--tty|--stdin|--expose)(?= )", "", rest) if tool == "kubectl" else rest
    # What follows two dashes is a container's own command.
    command = shell.parse(
        " ".join([rest.partition(" -- ")[0], *re.findall(r"-n +\S+", name)]), origin, takes_lists=tool in ("az", "aws")
    )
    if not (command.options or tool == "gcloud") or command.options.keys() & {"f", "config-file", "help", "h"}:
        return False
    findings.kept["commands"].append(Pasted({}, origin))
    if len(findings.kept["commands"]) > _MOST_COMMANDS:
        raise ValueError(f"more than {_MOST_COMMANDS} commands")
    if tool != "kubectl" and re.search(r" (scale|resize|update)\b", name):
        resizing.read(findings, tool, _placed(findings, tool, command, origin) | {"isOfPool": "pool" in name}, origin)
        return True
    if is_cluster := bool(re.search(r"cluster|aks +create", name)):
        findings.kept["cluster commands"].append(Pasted({}, origin))
        if findings.kept["cluster commands"][1:]:
            findings.refuse("clusters", f"{origin}: this makes a second cluster; give one cluster at a time")
            return True
    given = _placed(findings, tool, command, origin)
    if name.endswith("run"):
        _read_run(findings, given, command.words, origin)
        return True
    _READERS[tool](findings, given | {"words": command.words, "isNew": is_cluster or "deploy" in name}, origin)
    return True


@functools.cache
def _paths() -> dict[str, dict[str, str]]:
    file = Path(__file__).with_suffix(".yaml")
    tools = documents.parse(file.read_bytes(), file.name)[0]
    return {tool: {name: path for names, path in of.items() for name in names.split()} for tool, of in tools.items()}


def _placed(findings: Findings, tool: str, command: shell.Command, origin: str) -> Object:
    paths, placed = _paths()[tool], dict[str, Any]()
    schemas.classify(findings, "commands", [(tool, name) for name in command.options if name not in paths], origin)
    for name, words in command.options.items():
        if not (path := paths.get(name)):
            continue
        if re.search(r"\$|\{\{", str(value := _value(path, words))):
            if not _OF_NO_WEIGHT.fullmatch(path):
                findings.refuse(name, f"{origin}: the value of --{name} is a variable; write what it stands for")
            elif path == "location":
                # Whether it is a region or a zone decides how many nodes a count stands for.
                placed[path] = f"${{{name} {value if name == 'location' else ''}}}"
            continue
        *steps, last = path.rstrip("[]{}?").split(".")
        place = functools.reduce(lambda outer, step: outer.setdefault(step, {}), steps, placed)
        place[last] = value
    return placed


def _value(path: str, words: list[str]) -> Any:
    if path.endswith("?"):
        return not words or words[0].lower() != "false"
    if path.endswith("[]"):
        return [each for word in words for each in word.split(",") if each]
    return kubelets.pairs(",".join(words)) if path.endswith("{}") else next(iter(words), None)


def _read_eksctl(findings: Findings, given: Object, origin: str) -> None:
    own_name = given.get("name") or next(iter(given["words"]), None)
    name = (given.get("groupName") if given["isNew"] else own_name) or f"ng-{len(findings.pools) + 1}"
    cluster: Object = {key: given[key] for key in ("metadata", "availabilityZones", "autoModeConfig") if key in given}
    if given["isNew"]:
        findings.kept["eksctl cluster"].append(Pasted(dict(cluster), origin))
    elif findings.kept["eksctl cluster"]:
        cluster = findings.kept["eksctl cluster"][0].item | cluster
    if given.get("fargate"):
        cluster["fargateProfiles"] = [{"selectors": [{"namespace": "default"}, {"namespace": "kube-system"}]}]
    elif not (given.get("withoutGroup") or "autoModeConfig" in given):
        section = "managedNodeGroups" if given.get("managed", True) else "nodeGroups"
        cluster[section] = [given.get("group", {}) | {"name": name}]
    eksctl.read(findings, cluster, origin)


def _read_kops(findings: Findings, given: Object, origin: str) -> None:
    """kops makes a group of a fixed size in each zone."""
    zones, spec = given.get("zones") or ["zone-a"], given.get("spec", {})
    spec.setdefault("cloudProvider", "gce" if re.search(r"\d-[a-z]$", zones[0]) else "aws")
    cni = given.get("networking") or "cilium"
    spec["networking"] = {_KOPS_CNIS.get(cni, cni): {"enabled": True}}
    for path, value in given.get("settings", {}).items():
        *steps, last = path.removeprefix("cluster.").removeprefix("spec.").split(".")
        functools.reduce(lambda outer, step: whole(outer.setdefault(step, {})), steps, spec)[last] = value
    kops.read_cluster(findings, {"metadata": {"name": given.get("name")}, "spec": spec}, origin)
    count = integer(given.get("count") or len(zones))
    sizes = given.get("sizes") or [{"aws": "t3.medium", "gce": "e2-medium"}.get(spec["cloudProvider"], "")]
    for number, zone in enumerate(zones):
        share = (count + len(zones) - 1 - number) // len(zones)
        group = {"machineType": ",".join(sizes), "minSize": share, "maxSize": share, "zones": [zone]}
        group |= given.get("group", {}) | {"manager": (given.get("manager") or "").title()}
        kops.read_group(findings, {"metadata": {"name": f"nodes-{zone}"}, "spec": group}, origin)


def _read_gcloud(findings: Findings, given: Object, origin: str) -> None:
    config = given.setdefault("node_config", {})
    config["taint"] = [parse_taint(each) for each in given.get("taints", ())]
    if "disk_size_gb" in config:
        config["disk_size_gb"] = re.sub("(?i)gi?b$", "", config["disk_size_gb"] or "100")
    if accelerator := config.get("guest_accelerator"):
        config["guest_accelerator"] = {"count": 1} | {key.replace("-", "_"): each for key, each in accelerator.items()}
    if not given.get("is_autoscaled"):
        given.pop("autoscaling", None)
    if "cluster_autoscaling" in given:
        profile = given["cluster_autoscaling"].get("autoscaling_profile") or ""
        given["cluster_autoscaling"]["autoscaling_profile"] = profile.upper().replace("-", "_")
    # gcloud prefers the zone of its configuration to the region.
    for key in ("zone", "region") if given["isNew"] or not findings.kept["gcloud cluster"] else ():
        for each in findings.kept[f"gcloud {key}"]:
            given.setdefault("location", f"${{{key}}}" if "$" in each.item["location"] else each.item["location"])
    body = Body(Scope(findings), {"initial_node_count": 3} | given, "", origin)
    for earlier in findings.kept["gcloud cluster"]:
        body.scope.instances["google_container_cluster.own"] = Instance(body.scope, earlier.item, origin)
    if given["isNew"]:
        findings.kept["gcloud cluster"].append(Pasted(given, origin))
        gke.read_cluster(findings, "", body)
    else:
        gke.read_pool(findings, next((word for word in given["words"] if "$" not in word), "pool"), body)


def _read_az(findings: Findings, given: Object, origin: str) -> None:
    pool, scope = {"node_count": 3} | given.get("pool", {}), Scope(findings)
    arguments.record(findings, given.get("profile", {}).items(), origin)
    if "vm_size" not in pool:
        findings.notes.guess(
            f"Machine type {_USUAL_AKS_TYPE}, which AKS gives if it can; --node-group NAME=TYPE sets it"
        )
        pool["vm_size"] = _USUAL_AKS_TYPE
    if given["isNew"]:
        findings.kept["az cluster"].append(Pasted(given, origin))
        cluster = given | {"default_node_pool": {"name": "nodepool1"} | pool}
        aks.read_cluster(findings, "", Body(scope, cluster, "", origin))
    else:
        for earlier in findings.kept["az cluster"]:
            scope.instances["azurerm_kubernetes_cluster.own"] = Instance(scope, earlier.item, origin)
        aks.read_pool(findings, given.get("name") or f"pool{len(findings.pools) + 1}", Body(scope, pool, "", origin))


def _read_aws(findings: Findings, given: Object, origin: str) -> None:
    group = {key: value for key, value in given.items() if key not in ("words", "isNew")}
    cloud_apis.read_eks(findings, group, origin)


def _read_run(findings: Findings, given: Object, words: list[str], origin: str) -> None:
    """Before kubectl 1.18, this made a Deployment, and only then did it take a number of replicas."""
    name = next(iter(words), "pod")
    metadata = {"name": name, "namespace": given.get("namespace"), "labels": given.get("labels") or {"run": name}}
    pod = {"metadata": metadata, "spec": {"containers": [{"name": "main"}]}}
    if "replicas" in given:
        document = {"metadata": metadata, "spec": {"replicas": given["replicas"], "template": pod}}
        kubernetes.read_controller("Deployment", findings, document, origin)
    else:
        kubernetes.READERS["pod"](findings, pod, origin)


def _read_kubectl(findings: Findings, given: Object, origin: str) -> None:
    *kind, name = "/".join(given["words"]).split("/")
    metadata, count = {"name": name, "namespace": given.get("namespace")}, integer(given.get("replicas") or 1)
    if given["isNew"]:
        template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main"}]}}
        document = {"metadata": metadata, "spec": {"replicas": count, "template": template}}
        kubernetes.read_controller("Deployment", findings, document, origin)
    else:
        kinds = {"st": "StatefulSet", "rs": "ReplicaSet", "re": "ReplicaSet", "ro": "Rollout"}
        target = {"kind": kinds.get("".join(kind)[:2]), "name": name}
        findings.notes.guess("Workloads start at the size that `kubectl scale` or `autoscale` leaves them at", name)
        bounds = integer(given.get("min") or count), integer(given.get("max") or count)
        kubernetes.keep_scale(findings, {"metadata": metadata}, target, bounds, origin)
        findings.kept["scales"][-1].item["isCommand"] = True


_READERS: dict[str, Callable[[Findings, Object, str], None]] = {
    "eksctl": _read_eksctl,
    "kops": _read_kops,
    "gcloud": _read_gcloud,
    "az": _read_az,
    "aws": _read_aws,
    "kubectl": _read_kubectl,
}
