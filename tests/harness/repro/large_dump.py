"""Prints a dump as kubectl would, to time `scalecheck repro` with: `python large_dump.py NODES > dump.yaml`.

Each node has two DaemonSets' pods and eight of Deployments with eight replicas, and is too busy to go.
Every hundredth Deployment has a disruption budget, and the first has ten more replicas pending.
"""

import json
import string
import sys

import yaml

TIME = "2026-05-04T09:12:01Z"
UID = "0b5c1f0e-7d3a-4c58-9f21-000000000000"
ADDRESS = "10.0.0.1"


def conditions(*kinds, **rest):
    return [{"type": kind, "status": "True", "lastTransitionTime": TIME, **rest} for kind in kinds]


NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {
        "name": "$node",
        "uid": UID,
        "creationTimestamp": TIME,
        "annotations": {"node.alpha.kubernetes.io/ttl": "0"},
        "labels": {
            "eks.amazonaws.com/nodegroup": "$group",
            "kubernetes.io/hostname": "$node",
            "kubernetes.io/os": "linux",
            "node.kubernetes.io/instance-type": "m5.2xlarge",
            "topology.kubernetes.io/zone": "$zone",
        },
    },
    "spec": {"providerID": "aws:///$zone/i-0123456789abcdef0"},
    "status": {
        "addresses": [{"type": "InternalIP", "address": ADDRESS}, {"type": "Hostname", "address": "$node"}],
        "capacity": {"cpu": "8", "memory": "32386520Ki", "pods": "58", "hugepages-2Mi": "0"},
        "allocatable": {"cpu": "7910m", "memory": "31369688Ki", "pods": "58", "hugepages-2Mi": "0"},
        "conditions": conditions("Ready", reason="KubeletReady", lastHeartbeatTime=TIME),
        "images": [
            {"names": [f"registry.example.com/image-{n}@sha256:{n:064}"], "sizeBytes": 10**8} for n in range(25)
        ],
    },
}
PROBE = {"httpGet": {"path": "/health", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "failureThreshold": 3}
POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {
        "name": "$owner-$pod",
        "generateName": "$owner-",
        "namespace": "$namespace",
        "uid": UID,
        "creationTimestamp": TIME,
        "annotations": {"prometheus.io/scrape": "true"},
        "labels": {"app": "$owner", "team": "$namespace"},
        "ownerReferences": [
            {"apiVersion": "apps/v1", "kind": "$kind", "name": "$owner", "uid": UID, "controller": True}
        ],
    },
    "spec": {
        "nodeName": "$node",
        "containers": [
            {
                "name": "$owner",
                "image": "registry.example.com/app:1.2.3",
                "imagePullPolicy": "IfNotPresent",
                "env": [{"name": f"SETTING_{n}", "value": "some value"} for n in range(8)],
                "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
                "livenessProbe": PROBE,
                "readinessProbe": PROBE,
                "resources": {"requests": {"cpu": "$cpu", "memory": "512Mi"}, "limits": {"memory": "1Gi"}},
                "terminationMessagePath": "/dev/termination-log",
                "volumeMounts": [{"name": "token-$pod", "mountPath": "/var/run/secrets/token", "readOnly": True}],
            }
        ],
        "dnsPolicy": "ClusterFirst",
        "priority": 0,
        "restartPolicy": "Always",
        "serviceAccountName": "default",
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for key in ("not-ready", "unreachable")
        ],
        "volumes": [
            {
                "name": "token-$pod",
                "projected": {
                    "sources": [
                        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
                        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
                    ]
                },
            }
        ],
    },
    "status": {
        "phase": "Running",
        "hostIP": ADDRESS,
        "podIP": ADDRESS,
        "qosClass": "Burstable",
        "startTime": TIME,
        "conditions": conditions(
            "PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled", lastProbeTime=None
        ),
        "containerStatuses": [
            {
                "name": "$owner",
                "containerID": f"containerd://{0:064}",
                "imageID": f"registry.example.com/app@sha256:{0:064}",
                "ready": True,
                "restartCount": 0,
                "started": True,
                "state": {"running": {"startedAt": TIME}},
            }
        ],
    },
}
BUDGET = {
    "apiVersion": "policy/v1",
    "kind": "PodDisruptionBudget",
    "metadata": {"name": "$owner", "namespace": "$namespace"},
    "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "$owner"}}},
}


def dump(count):
    node, pod, budget = (
        string.Template(yaml.safe_dump([json.loads(json.dumps(item))])) for item in (NODE, POD, BUDGET)
    )
    names = [f"ip-10-{index // 250}-{index % 250}-1.ec2.internal" for index in range(count)]
    yield "apiVersion: v1\nkind: List\nitems:\n"
    for index, name in enumerate(names):
        yield node.substitute(node=name, group=f"pool-{index % 6}", zone=f"eu-west-1{'abc'[index % 3]}")
        for daemon in ("aws-node", "kube-proxy"):
            yield pod.substitute(
                node=name, kind="DaemonSet", owner=daemon, namespace="kube-system", pod=index, cpu="50m"
            )
    for index in range(count):
        owner = {"kind": "ReplicaSet", "owner": f"app-{index}", "namespace": f"team-{index % 20}", "cpu": "900m"}
        homes = [names[(index + replica) % count] for replica in range(8)] + ["null"] * (0 if index else 10)
        yield from (pod.substitute(owner, node=home, pod=replica) for replica, home in enumerate(homes))
        if index % 100 == 0:
            yield budget.substitute(owner)


if __name__ == "__main__":
    sys.stdout.writelines(dump(int(sys.argv[1])))
