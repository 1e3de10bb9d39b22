"""What the three programs do alike: connect, watch VPAs, serve metrics, and run a loop while leading."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

from ..runtime import clock, log, monitoring
from ..runtime.client import ApiError, Client
from ..runtime.election import LeaderElection
from ..runtime.informer import Informer
from ..runtime.metrics import Registry
from ..runtime.objects import Unreadable
from .controllers import Controllers, api_path
from .options import LoopFlags, VpaFlags
from .sizing import LimitRange
from .vpa import API_VERSION, VPAS, Vpa, VpaObject, unreadable_vpa

ADMISSION_LEASE = "vpa-admission-controller"

_SILENT_LOOPS = 5


def own_namespace() -> str:
    return os.environ.get("NAMESPACE") or "kube-system"


def leases_path(*name: str) -> str:
    return api_path("coordination.k8s.io/v1", own_namespace(), "leases", *name)


class Surroundings:
    """The cluster as far as the namespace flags let a program see it."""

    def __init__(self, flags: VpaFlags) -> None:
        log.set_verbosity(flags.v)
        self.client = Client.connect(flags.kubeconfig, flags.kube_api_qps, int(flags.kube_api_burst))
        self._namespace, self.ignored = flags.vpa_object_namespace, frozenset(flags.ignored_vpa_object_namespaces)
        self.controllers = Controllers(self.client, self._namespace)
        self.vpa_informer = Informer(
            self.client, self.path(API_VERSION, VPAS), VpaObject, Vpa, stand_in=unreadable_vpa
        ).start()
        self._informers: list[Informer[Any]] = [self.vpa_informer]

    def path(self, api_version: str, plural: str) -> str:
        return api_path(api_version, self._namespace, plural)

    def vpas(self) -> list[Vpa]:
        return [vpa for vpa in self.vpa_informer.items() if vpa.metadata.namespace not in self.ignored]

    def watch_limit_ranges(self) -> Informer[LimitRange | Unreadable]:
        path = self.path("v1", "limitranges")
        return Informer[LimitRange | Unreadable](
            self.client, path, LimitRange, lambda read: read, stand_in=lambda found: found
        ).start()

    def wait_for(self, informers: Iterable[Informer[Any]]) -> None:
        """The program cannot work without these, and is not healthy until they are listed."""
        self._informers += informers
        for informer in self._informers:
            informer.synced.wait()

    def unsynced(self) -> list[str]:
        return [informer.path for informer in self._informers if not informer.synced.is_set()]

    def out_of_touch(self) -> list[str]:
        """The resources whose copies may be stale."""
        return [each.path for each in self._informers if not each.connected] + self.controllers.out_of_touch()


def run_loop(
    flags: LoopFlags,
    address: tuple[str, int],
    interval: float,
    registry: Registry,
    prepare: Callable[[Surroundings], Callable[[], None]],
    stop: threading.Event,
) -> None:
    """Once leading, call `prepare`, and then the function that it returns every `interval` seconds."""
    latency = registry.histogram("execution_latency_seconds", "Time that a loop takes", "step")
    surroundings = Surroundings(flags)
    health = monitoring.Health(surroundings.unsynced, _SILENT_LOOPS * interval, _SILENT_LOOPS * interval)
    monitoring.serve(address, registry, health)
    namespace, name = flags.leader_elect_resource_namespace, flags.leader_elect_resource_name
    election = LeaderElection(surroundings.client, namespace, name, flags) if flags.leader_elect else None
    if election and not election.acquire(stop):
        return
    run_once = prepare(surroundings)
    due = clock.timer() + interval
    while not clock.sleep_until(due, stop):
        due = clock.timer() + interval
        health.loop_started()
        with latency.labels("total").time():
            try:
                run_once()
            except ApiError as error:
                log.error(f"The loop was cut short: {error}")
            except Exception:  # noqa: BLE001 - a restart would lose the recommender's history, and meet the same fault
                log.exception("The loop failed")
                continue
        health.loop_succeeded()
    if election:
        election.release()
