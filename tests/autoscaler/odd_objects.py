"""Strategies for objects that the API server accepts, with the values that few people write.

`test_on_a_cluster.py` shows that a real API server does accept them.
"""

from hypothesis import strategies as st

PREFIX = "cluster-autoscaler.kubernetes.io/"
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
DRIVER = "disks.example.com"
NODES, CLAIMS, VOLUMES = ("n0", "n1", "n2"), ("c0", "c1"), ("v0", "v1")
YEAR_ZERO = "0000-01-01T00:00:00Z"
"""Go reads it and Python does not, so an object that has it cannot be read."""


def one_of(*values):
    return st.sampled_from(values)


def record(required=None, **optional):
    """Values that are no strategies are taken as they are."""

    def strategies(fields):
        return {key: v if isinstance(v, st.SearchStrategy) else st.just(v) for key, v in fields.items()}

    return st.fixed_dictionaries(strategies(required or {}), optional=strategies(optional))


def few(strategy, least=0, most=2, by=None):
    return st.lists(strategy, min_size=least, max_size=most, unique_by=by and (lambda item: item[by]))


def named(api_version, kind, name, metadata=None, **parts):
    metadata = record({"name": name} | (metadata or {}))
    return record({"apiVersion": api_version, "kind": kind, "metadata": metadata} | parts)


positive = one_of("1", "100m", "1n", "1.5Gi", "1e102", "1e400", "9" * 50, "8Ei", "1e-400", "+.5")
quantities = one_of("0", "100m") | positive
amounts = record(cpu=quantities, memory=quantities, **{"ephemeral-storage": quantities})
times = one_of("2020-01-01T00:00:00Z", "0001-01-01T00:00:01Z", "9999-12-31T23:59:59Z", None, YEAR_ZERO)
counts = one_of(1, 2, 2**31 - 1)
labels = record({"app": one_of("web", "db")}, rank=one_of("", "1", "9" * 63))
keys = one_of(HOSTNAME, ZONE, "absent")
expressions = record({"key": one_of("app", "rank"), "operator": one_of("In", "NotIn"), "values": ["web", ""]}) | record(
    {"key": "rank", "operator": one_of("Exists", "DoesNotExist")}
)
selectors = record(matchLabels=labels, matchExpressions=few(expressions))
comparisons = record({"key": "rank", "operator": one_of("Gt", "Lt"), "values": one_of(["0"], ["x"], ["9" * 63])})
node_terms = record({"nodeSelectorTerms": few(record(matchExpressions=few(expressions | comparisons)), least=1)})
pod_terms = record({REQUIRED: few(record({"topologyKey": keys}, labelSelector=selectors, namespaceSelector=selectors))})
spreads = record(
    {"topologyKey": keys, "maxSkew": counts, "whenUnsatisfiable": "DoNotSchedule"},
    labelSelector=selectors,
    minDomains=counts,
    nodeTaintsPolicy=one_of("Honor", "Ignore"),
)
sources = st.one_of(
    record({"persistentVolumeClaim": record({"claimName": one_of(*CLAIMS)})}),
    record({"emptyDir": record(medium="Memory")}),
    record({"awsElasticBlockStore": {"volumeID": "vol-1"}}),
)
pod_volumes = few(sources).map(lambda found: [each | {"name": f"data-{n}"} for n, each in enumerate(found)])
durations = one_of("1s", "", "-", "1e400h", "9" * 20 + "h", ".s", "-1s")
settings = {
    PREFIX + "safe-to-evict": one_of("true", "false", "on-completion"),
    PREFIX + "pod-scale-up-delay": durations,
}


def containers(name, **more):
    return record({"name": name, "image": "image", "resources": record(requests=amounts)}, **more).map(lambda c: [c])


def conditions(*kinds):
    return few(record({"type": one_of(*kinds), "status": one_of("True", "False")}, lastTransitionTime=times), by="type")


killed = record({"terminated": record({"exitCode": 137, "reason": "OOMKilled"}, startedAt=times, finishedAt=times)})
container_statuses = few(
    record({"name": "main"}, resources=record(requests=amounts), allocatedResources=amounts, lastState=killed), most=1
)


@st.composite
def pods(draw, name):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "web", "controller": True}
    spec = record(
        {"containers": containers("main", ports=[{"containerPort": 80, "hostPort": 80}])},
        initContainers=containers("first", restartPolicy="Always"),
        affinity=record(nodeAffinity=record({REQUIRED: node_terms}), podAffinity=pod_terms, podAntiAffinity=pod_terms),
        topologySpreadConstraints=few(spreads, by="topologyKey"),
        tolerations=[{"operator": "Exists"}],
        terminationGracePeriodSeconds=one_of(0, 2**63 - 1),
        volumes=pod_volumes,
    )
    status = record(
        {"phase": "Running", "conditions": conditions("Ready", "PodResizePending", "PodResizeInProgress")},
        startTime=times,
        containerStatuses=container_statuses,
    )
    metadata = {"labels": labels, "annotations": record(**settings), "ownerReferences": one_of([owner], [owner], [])}
    pod = draw(named("v1", "Pod", name, metadata, spec=spec, status=status))
    if node := draw(one_of(*NODES, None)):
        pod["spec"]["nodeName"] = node
    else:
        refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        pod["status"] = {"phase": "Pending", "conditions": [refused]}
    return pod


def nodes(name):
    ready = record({"type": "Ready", "status": one_of("True", "True", "False"), "lastTransitionTime": times})
    capacity = record(
        {"cpu": one_of("4") | quantities, "memory": one_of("16Gi") | quantities, "pods": one_of("110", "0")}
    )
    taint = record({"key": one_of("ToBeDeletedByClusterAutoscaler", "x"), "effect": "NoSchedule"}, value="9" * 63)
    return named(
        "v1",
        "Node",
        name,
        {"labels": record({HOSTNAME: name}, rank=one_of("", "9" * 63), **{ZONE: one_of("a", "b")})},
        spec=record({"providerID": name}, taints=few(taint, most=1), unschedulable=True),
        status=record({"capacity": capacity, "conditions": few(ready, least=1, most=1)}, allocatable=amounts),
    )


modes = one_of(["ReadWriteOnce"], ["ReadWriteOncePod"])


def claims(name):
    size = record({"requests": record({"storage": positive})})
    spec = record({"accessModes": modes, "resources": size, "storageClassName": "late"}, volumeName=one_of(*VOLUMES))
    annotations = record(**{"volume.kubernetes.io/selected-node": one_of("", *NODES)})
    return named("v1", "PersistentVolumeClaim", name, {"annotations": annotations}, spec=spec)


def volumes(name):
    spec = {
        "accessModes": modes,
        "capacity": record({"storage": one_of("1", "1n", "1.5Gi", "8Ei")}),
        "storageClassName": "late",
    }
    spec = record(
        spec | {"csi": {"driver": DRIVER, "volumeHandle": name}}, nodeAffinity=record({"required": node_terms})
    )
    return named("v1", "PersistentVolume", name, {"labels": record(**{ZONE: one_of("a__b", "a")})}, spec=spec)


def csi_nodes(name):
    driver = record({"name": DRIVER, "nodeID": name}, allocatable=record(count=one_of(0) | counts))
    return named("storage.k8s.io/v1", "CSINode", name, spec=record({"drivers": st.none() | few(driver, most=1)}))


def budgets(name):
    status = record({"disruptionsAllowed": one_of(0) | counts})
    return named("policy/v1", "PodDisruptionBudget", name, spec=record(selector=selectors), status=status)


def limit_ranges(name):
    limit = record({"type": one_of("Pod", "Container"), "max": record(cpu=positive, memory=positive)})
    return named("v1", "LimitRange", name, spec=record({"limits": few(limit, by="type")}))


# The VPA's schema checks a quantity only against a pattern, which lets more through than Kubernetes' own kinds do.
loose_amounts = record(**dict.fromkeys(("cpu", "memory"), quantities | one_of("-1", "1e1.5", 0, 2**63 - 1)))


def vpas(name):
    target = record(
        {"kind": one_of("ReplicaSet", "ReplicaSet", "Odd", ""), "name": "web"}, apiVersion=one_of("apps/v1", "a b", "/")
    )
    policy = record(
        {"containerName": one_of("*", "main")},
        minAllowed=loose_amounts,
        maxAllowed=loose_amounts,
        controlledResources=one_of([], ["cpu"], ["gpu"]),
        controlledValues="RequestsOnly",
    )
    update = record(updateMode=one_of("Recreate", "InPlaceOrRecreate", "InPlace", "Off"), minReplicas=one_of(-1, 1))
    advice = record(
        {"containerName": "main", "target": loose_amounts}, lowerBound=loose_amounts, upperBound=loose_amounts
    )
    return named(
        "autoscaling.k8s.io/v1",
        "VerticalPodAutoscaler",
        name,
        spec=record(
            {"targetRef": target}, updatePolicy=update, resourcePolicy=record({"containerPolicies": few(policy)})
        ),
        status=record(recommendation=record({"containerRecommendations": few(advice, least=1)})),
    )


def checkpoints(vpa):
    weights = st.dictionaries(one_of("0", "175", "176", "x"), one_of(0, 1, -1, 2**63 - 1, "x"), max_size=2)
    histogram = record(referenceTimestamp=times, totalWeight=one_of(0, 1, 1e308, 5e-324), bucketWeights=weights)
    status = record(
        {"version": "v3"},
        firstSampleStart=times,
        lastSampleStart=times,
        totalSamplesCount=one_of(-1, 0, 1, 2**63 - 1),
        cpuHistogram=histogram,
        memoryHistogram=histogram,
    )
    spec = {"vpaObjectName": vpa, "containerName": "main"}
    return named("autoscaling.k8s.io/v1", "VerticalPodAutoscalerCheckpoint", f"{vpa}-main", spec=spec, status=status)


def readings(pod):
    container = record({"name": "main", "usage": record(cpu=quantities, memory=quantities)})
    return named("metrics.k8s.io/v1beta1", "PodMetrics", pod, timestamp=times, containers=few(container, most=1))


def each(make, names):
    return st.tuples(*map(make, names)).map(list)


def some(make, names):
    return st.integers(0, len(names)).flatmap(lambda count: each(make, names[:count]))
