"""History from a real Prometheus. The metrics API has nothing to say unless a case feeds it too."""

import base64

import pytest

from scalecheck.scenario.vertical import Naming, steady, step

from ..sources import pull, report

pytestmark = pytest.mark.vpa

# Upstream needs a range in this query.
LABELS = '--metric-for-pod-labels=up{job="kubernetes-pods"}[8d]'
CALM, BUSY = (steady(cpu, memory, during="24h", every="5m") for cpu, memory in (("500m", "1Gi"), (2, "4Gi")))
CALM_TARGET, BUSY_TARGET = (587, 1_238_659_775), (2406, 4_992_073_454)


@pytest.fixture
def web(vpa):
    return vpa.workload(kind="ReplicaSet")


def test_history_comes_from_prometheus_instead_of_checkpoints(vpa, web):
    """A day in Prometheus gives the first recommendation, live samples join it, and no checkpoint is written."""
    vpa.prometheus().record(web, CALM)
    advice = web.autoscale()
    recommender = vpa.recommender(LABELS).settle()
    assert advice.target() == CALM_TARGET

    # The first script ends now, so only the second is newer than the history.
    web.use(steady(cpu="500m", during="1m"))
    web.use(steady(cpu=2, memory="4Gi", during="30m"))
    recommender.settle()

    assert (advice.target(), advice.checkpoint()) == (BUSY_TARGET, None)


@pytest.mark.parametrize(
    "flags", [pytest.param([LABELS], id="with-a-range"), pytest.param([], id="default", marks=report(5031, 4385))]
)
def test_the_history_of_a_departed_pod_is_found_by_its_labels(vpa, web, flags):
    """Usage counts for the VPA whose selector matches the labels that the pod had, and for no other."""
    other, prometheus = vpa.workload("other"), vpa.prometheus()
    prometheus.record(web, CALM)
    prometheus.record(other, BUSY)
    advice = web.autoscale(), other.autoscale()
    web.recreate()

    vpa.recommender(*flags).settle()

    assert [each.target() for each in advice] == [CALM_TARGET, BUSY_TARGET]


def test_the_names_of_jobs_and_labels_are_flags(vpa, web):
    """The series of kube-state-metrics and the kubelet are read, and those of another job are not."""
    prometheus, labels = vpa.prometheus(), ("ns", "pod", "container")
    pods = {"pod_metric": "kube_pod_labels", "pod_labels": ("home", "title"), "label_prefix": "label_"}
    prometheus.record(web, CALM, naming=Naming(job="kubelet", container_labels=labels, **pods))
    prometheus.record(web, BUSY, naming=Naming(container_labels=labels))
    advice = web.autoscale()
    web.recreate()

    vpa.recommender(
        "--prometheus-cadvisor-job-name=kubelet",
        *("--container-namespace-label=ns", "--container-pod-name-label=pod", "--container-name-label=container"),
        *("--metric-for-pod-labels=kube_pod_labels[8d]", "--pod-label-prefix=label_"),
        *("--pod-namespace-label=home", "--pod-name-label=title"),
    ).settle()

    assert advice.target() == CALM_TARGET


@pull(9748)
def test_the_names_of_the_metrics_are_flags(vpa, web):
    """Recording rules can stand in for cAdvisor's own metrics, which are then left out."""
    prometheus = vpa.prometheus()
    prometheus.record(web, CALM, naming=Naming(cpu_metric="rule:cpu", memory_metric="rule:memory"))
    prometheus.record(web, BUSY)
    advice = web.autoscale()

    vpa.recommender(LABELS, "--history-cpu-metric=rule:cpu", "--history-memory-metric=rule:memory").settle()

    assert advice.target() == CALM_TARGET


@pytest.mark.parametrize(
    ("flags", "target"), [([], BUSY_TARGET), (["--history-length=20h"], CALM_TARGET)], ids=["default", "shorter"]
)
def test_history_reaches_back_only_so_far(vpa, web, flags, target):
    """A busy day before a calm one counts, unless the history is too short to hold it."""
    vpa.prometheus().record(web, step(BUSY, CALM))
    advice = web.autoscale()

    vpa.recommender(LABELS, *flags).settle()

    assert advice.target() == target


@pytest.mark.parametrize(
    ("flags", "sees_bursts"), [([], False), (["--history-resolution=5m"], True)], ids=["default", "finer"]
)
def test_cpu_is_averaged_over_the_resolution(vpa, web, flags, sees_bursts):
    """Two cores for half of each hour are one core by the hour, and two at a finer resolution."""
    hour = step(steady(cpu=2, during="30m"), steady(cpu=0, during="30m"))
    vpa.prometheus().record(web, sum([hour] * 5, hour))
    advice = web.autoscale()

    vpa.recommender(LABELS, *flags).settle()

    assert advice.target().cpu == (BUSY_TARGET[0] if sees_bursts else pytest.approx(1168, rel=0.1))


@report(2543)
def test_a_history_of_more_points_than_one_query_may_have_is_read(vpa, web):
    """Eight days by the minute are 11,520 points, and Prometheus answers with at most 11,000."""
    vpa.prometheus().record(web, steady(cpu="500m", memory="1Gi", during="2h", every="20s"))
    advice = web.autoscale()

    vpa.recommender(LABELS, "--history-resolution=1m").settle()

    assert advice.target() == CALM_TARGET


@report(9228)
def test_without_prometheus_it_goes_on_with_live_usage(vpa, web):
    """If history cannot be read at start-up, recommendations come from the metrics API alone."""
    prometheus = vpa.prometheus()
    prometheus.record(web, BUSY)
    prometheus.is_down = True
    web.use(steady(cpu="500m", memory="1Gi"))
    advice = web.autoscale()

    vpa.recommender(LABELS).settle()

    assert (advice.target(), advice.checkpoint()) == (CALM_TARGET, None)


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        pytest.param("Bearer made-up", ["--prometheus-bearer-token=made-up"], id="token"),
        pytest.param("Bearer made-up", ["--prometheus-bearer-token-file={file}"], id="token-file", marks=pull(9533)),
        pytest.param(
            f"Basic {base64.b64encode(b'vpa:made-up').decode()}",
            ["--username=vpa", "--password=made-up"],
            id="password",
        ),
    ],
)
def test_credentials_are_sent(vpa, web, tmp_path, header, flags):
    """A Prometheus that demands credentials is queried with them."""
    (file := tmp_path / "token").write_text("made-up\n")
    prometheus = vpa.prometheus(authorization=header)
    web.autoscale()

    vpa.recommender(LABELS, *(flag.format(file=file) for flag in flags)).loop()

    assert prometheus.answered, "no query had the credentials"


@pytest.mark.parametrize(("insecure", "cpu"), [("false", 25), ("true", CALM_TARGET[0])], ids=["checked", "insecure"])
def test_an_untrusted_certificate_is_accepted_only_under_the_flag(vpa, web, insecure, cpu):
    """Otherwise no history is read, and the container gets the floor."""
    vpa.prometheus(tls=True).record(web, CALM)
    advice = web.autoscale()

    vpa.recommender(LABELS, f"--prometheus-insecure={insecure}").settle()

    assert advice.target().cpu == cpu
