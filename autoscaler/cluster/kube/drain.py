"""Emptying a node through the Eviction API."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from ...runtime import clock, log
from ...runtime.client import ApiError, Client
from ..decide.eviction import Stage, eviction_stages
from ..metrics import Metrics
from ..model.nodes import PREFIX, Node
from ..model.pods import Pod
from ..options import Options
from .events import Events
from .watch import ClusterWatch

_EXIT_HEADROOM = 30
"""Seconds allowed, past its grace period, for an evicted pod to disappear."""
_PARALLEL_EVICTIONS = 16
_RETRY_SECONDS = 10


class DrainError(Exception):
    pass


class Drainer:
    def __init__(self, client: Client, watch: ClusterWatch, events: Events, metrics: Metrics, options: Options) -> None:
        self._client, self._watch, self._events = client, watch, events
        self._metrics, self._options = metrics, options

    def drain(self, node: Node, pods: Sequence[Pod]) -> None:
        """Returns when the node may be deleted. Raises `DrainError`."""
        for stage in eviction_stages(pods, self._options, clock.wall()):
            self._evict(stage)
            self._await_exit(stage)
        # Past the timeout the node goes anyway.
        _eventually(lambda: not self._deletion_delayed(node), self._options.node_deletion_delay_timeout)

    def _evict(self, stage: Stage) -> None:
        def ask(pod: Pod) -> str | None:
            return self._ask(pod, stage.longest_grace)

        asking = [*stage.awaited, *stage.courtesy]
        refusals: dict[Pod, str] = {}
        for pod in asking:
            self._events.on_pod(pod, "ScaleDown", "deleting pod for node scale down")
        with ThreadPoolExecutor(_PARALLEL_EVICTIONS) as pool:
            for _ in _attempts(
                self._options.max_pod_eviction_time, first_pause=_RETRY_SECONDS, longest_pause=_RETRY_SECONDS
            ):
                answers = zip(asking, pool.map(ask, asking), strict=True)
                refusals = {pod: refusal for pod, refusal in answers if refusal and pod in stage.awaited}
                if not (asking := list(refusals)):
                    break
        self._metrics.evicted_pods.labels("succeeded").inc(len(stage.awaited) - len(refusals))
        if refusals:
            self._metrics.evicted_pods.labels("failed").inc(len(refusals))
            for pod in refusals:
                self._events.on_pod(pod, "ScaleDownFailed", "failed to delete pod for ScaleDown", warning=True)
            raise DrainError("; ".join(f"cannot evict {pod.key}: {refusal}" for pod, refusal in refusals.items()))

    def _ask(self, pod: Pod, longest_grace: int) -> str | None:
        """Returns the refusal, if any."""
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name, "namespace": pod.shape.namespace},
            "deleteOptions": {
                "gracePeriodSeconds": min(pod.grace_period, longest_grace or pod.grace_period),
                # A StatefulSet's replacement has the same name, and must not be evicted in its turn.
                "preconditions": {"uid": pod.uid},
            },
        }
        try:
            self._client.post(f"/api/v1/namespaces/{pod.shape.namespace}/pods/{pod.name}/eviction", eviction)
        except ApiError as error:
            if error.status == 404 or self._gone(pod):
                return None
            log.info(f"Eviction of {pod.key} refused: {error}", v=2)
            return str(error)
        return None

    def _await_exit(self, stage: Stage) -> None:
        grace = stage.longest_grace or max((pod.grace_period for pod in stage.awaited), default=0)
        if not _eventually(lambda: all(map(self._gone, stage.awaited)), grace + _EXIT_HEADROOM):
            raise DrainError(f"pods remain: {', '.join(pod.key for pod in stage.awaited if not self._gone(pod))}")

    def _gone(self, pod: Pod) -> bool:
        current = self._watch.pods.get(pod.key)
        return current is None or current.uid != pod.uid

    def _deletion_delayed(self, node: Node) -> bool:
        current = self._watch.nodes.get(node.name)
        return current is not None and any(key.startswith(f"delay-deletion.{PREFIX}") for key in current.annotations)


def _attempts(timeout: float, first_pause: float, longest_pause: float) -> Iterator[None]:
    """Yields at once, then at ever longer intervals, and a last time at the timeout."""
    began, pause = clock.timer(), first_pause
    deadline = began + timeout
    yield
    while began < deadline:
        clock.sleep_until(min(began + pause, deadline))
        began, pause = clock.timer(), min(pause * 1.5, longest_pause)
        yield


def _eventually(condition: Callable[[], bool], timeout: float) -> bool:
    """For conditions on the informers' copies, which cost nothing to look at."""
    return any(condition() for _ in _attempts(timeout, first_pause=0.002, longest_pause=0.05))
