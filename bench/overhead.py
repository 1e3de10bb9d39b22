"""What the harness itself costs."""

import contextlib
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from harness.backends import local
from harness.environment.case import CaseEnvironment
from harness.kube.api import Api
from harness.kube.objects import Object
from harness.model.change_signal import ChangeSignal
from harness.model.errors import HarnessError
from harness.model.machine import Machine
from harness.model.shape import NodeGroup
from harness.scenario import Cluster, manifests

from . import scenes
from .figures import Figure
from .rig import Rig

_POLL = 0.02
_POSTED_PODS = 500


def cleaning(rig: Rig) -> Iterator[Figure]:
    """Of 20 nodes and 50 pods."""
    with rig.environment() as first:
        first.close()
        plane = first.plane

        @contextlib.contextmanager
        def used_environment() -> Iterator[CaseEnvironment]:
            with contextlib.closing(
                CaseEnvironment(plane, first.subjects.programs, rig.settings, first.subjects.artefacts)
            ) as environment:
                Cluster(environment).node_group("a", size=20)
                Cluster(environment).deployment("web", replicas=50)
                yield environment

        def delete_namespace(name: str) -> None:
            plane.api.delete({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
            plane.wait(lambda: not plane.mirror.get("Namespace", name), "the namespace to go")

        ours, usual = [], []
        for _ in range(rig.repeats):
            with used_environment() as environment:
                usual.append(_timed(delete_namespace, environment.namespace))
            plane.clean()
            with used_environment():
                pass
            ours.append(_timed(plane.clean))
    yield Figure(name="Cleaning", unit="s", ours=ours, baseline=usual, against="deleting a namespace", target=50)


def loading(rig: Rig) -> Iterator[Figure]:
    ours, usual = [], []
    for _ in range(rig.repeats):
        with rig.environment() as environment:
            usual.append(1000 * _timed(_post_pods, environment) / _POSTED_PODS)
        with rig.environment() as environment:
            ours.append(1000 * _timed(scenes.underused, environment) / scenes.RUNNING_PODS)
    name = "Loading 1,000 nodes and 30,000 pods: time a pod"
    yield Figure(name=name, unit="ms", ours=ours, baseline=usual, against="one POST at a time", target=10)


def whole_runs(rig: Rig) -> Iterator[Figure]:
    starts, alone, shared, means = [], [], [], []
    for _ in range(rig.repeats):
        starts.append(_stock_start(rig))
        seconds, cases = _whole_run(rig, workers=0)
        alone.append(seconds)
        means.append(seconds / cases)
        shared.append(_whole_run(rig, workers=2)[0])
    yield Figure(name="Mean case", unit="s", ours=means, baseline=starts, against="a stock start", target=4)
    yield Figure(name="Whole run, `-n 2`", unit="s", ours=shared, baseline=alone, against="one worker", target=1.4)


def _timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _pod(name: str, spec: Object) -> Object:
    return manifests.workload("Pod", name, 1, manifests.pod_template(name, cpu="50m", keep_fresh=True, spec=spec))


def _post_pods(environment: CaseEnvironment) -> None:
    for number in range(_POSTED_PODS):
        environment.create(_pod(f"web-{number}", scenes.NO_SCHEDULER))


def _stock_start(rig: Rig) -> float:
    """Until a first pod is bound."""
    start = time.perf_counter()
    with local.start(rig.settings, ChangeSignal(), stock=True) as access:
        api = Api(access.api)

        def poll(holds: Callable[[], object]) -> None:
            while not holds():
                access.check()
                time.sleep(_POLL)

        api.create(Machine("a", NodeGroup(name="a")).node())
        poll(lambda: api.request("GET", "/api/v1/namespaces/default/serviceaccounts")["items"])
        pod = api.request("POST", "/api/v1/namespaces/default/pods", _pod("first", {}))
        poll(lambda: "nodeName" in api.get(pod)["spec"])
        api.connection.close()
        return time.perf_counter() - start


def _whole_run(rig: Rig, *, workers: int) -> tuple[float, int]:
    version = f"--kubernetes-version={rig.settings.kubernetes_version}"
    command = [sys.executable, "-m", "scalecheck.cli", "run", "-q", f"-n={workers}", version]
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    seconds = time.perf_counter() - start
    if not (passed := re.search(r"verdict: success \(passed: (\d+)\)", output)):
        raise HarnessError(f"a run that does not pass is not timed:\n{output}")
    return seconds, int(passed[1])
