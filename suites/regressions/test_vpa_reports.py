import pytest

from scalecheck.scenario.vertical import GI, MI, resources, steady

from ..sources import pull, report

pytestmark = pytest.mark.vpa

WHOLE_CPUS = "--cpu-integer-post-processor-enabled"


@report(4981)
def test_a_pod_that_dies_before_its_first_metrics_gets_more_memory(vpa):
    """An OOM kill at every start is enough for a recommendation above the failing request."""
    web = vpa.workload(requests=resources(memory="1Gi"))
    advice = web.autoscale()
    recommender = vpa.recommender().settle()

    web.oom_kill(after="1s", seen_dead=True)
    recommender.settle()

    assert advice.target().memory == 1_555_165_137


@pull(7955)
@report(6236)
def test_an_oom_kill_in_a_job_is_noticed(vpa):
    """A container that is never restarted shows its OOM kill only as its final state, and that counts."""
    nightly = vpa.workload("nightly", kind="CronJob", requests=resources(memory="100Mi"))
    advice = nightly.autoscale()
    recommender = vpa.recommender("--pod-recommendation-min-memory-mb=100").settle()

    nightly.oom_kill()
    recommender.settle()

    assert advice.target().memory == 248_153_480


@pull(7886)
@report(7726)
def test_a_faded_bucket_does_not_empty_a_checkpoint(vpa):
    """Memory stays at its saved level when the checkpoint's lowest bucket is too light to count."""
    advice = vpa.workload().autoscale(policy={"minAllowed": {"memory": "300Mi"}})
    saved_at = "2026-03-01T00:00:00Z"
    memory = {"referenceTimestamp": saved_at, "totalWeight": 0.5, "bucketWeights": {"3": 1, "63": 10000}}
    advice.plant_checkpoint({"version": "v3", "totalSamplesCount": 100, "memoryHistogram": memory})

    vpa.recommender().settle()

    assert advice.target().memory == 4_992_073_454


@report(5236)
def test_only_the_pinned_container_starts_with_whole_cpus(vpa):
    """Of containers that each need 3.86 cores, the one marked `true` starts with 4, or with its fractional maximum."""
    marks = {"main": "true", "capped": "true", "declined": "false"}
    web = vpa.workload(sidecars=dict.fromkeys(["capped", "declined", "unmarked"], resources()))
    for container in (*marks, "unmarked"):
        web.use(steady(cpu="3300m"), container=container)
    web.autoscale(
        annotations={f"vpa-post-processor.kubernetes.io/{name}_integerCPU": mark for name, mark in marks.items()},
        policy={"containerName": "capped", "maxAllowed": {"cpu": "3900m"}},
    )
    vpa.recommender(WHOLE_CPUS).settle()
    vpa.admission()

    pod = web.recreate()

    assert [pod.requests(name).cpu for name in (*marks, "unmarked")] == [4000, 3900, 3860, 3860]


@report(8401)
@pytest.mark.parametrize(
    ("policy", "limit_range", "memory"),
    [
        pytest.param({}, None, (1536 * MI, 6 * GI), id="ratio-kept"),
        pytest.param({}, "4Gi", (GI, 4 * GI), id="limit-range"),
        pytest.param({"controlledValues": "RequestsOnly"}, None, (1536 * MI, 2 * GI), id="requests-only"),
    ],
)
def test_max_allowed_caps_the_request_and_not_the_limit(vpa, policy, limit_range, memory):
    """The limit follows its ratio past `maxAllowed`; only a LimitRange or RequestsOnly holds it."""
    web = vpa.workload(requests=resources(memory="512Mi"), limits=resources(memory="2Gi"))
    web.use(steady(memory="2Gi"))
    web.autoscale(policy={"maxAllowed": {"memory": "1536Mi"}, **policy})
    if limit_range:
        vpa.limit_range("Container", max={"memory": limit_range})
    vpa.recommender().settle()
    vpa.admission()

    pod = web.recreate()

    assert (pod.requests().memory, pod.limits().memory) == memory
