"""Everything that one case runs on, and the waits that end at once when any of it breaks."""

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..backends.plane import ControlPlane
from ..cloud.model import Cloud
from ..kube.audit import AuditLog
from ..kube.objects import Object, is_live
from ..kubelet.fleet import Kubelets
from ..model.component import Component
from ..model.errors import HarnessError, SubjectError
from ..model.settings import Settings
from ..subjects.launcher import Subject
from ..subjects.program import Programs
from ..timeline.gate import LoopGate
from ..timeline.record import Timeline
from ..timeline.story import PENDING_PODS
from . import motion
from .clusterapi import ClusterApi
from .narrator import Narrator
from .sites import site_of
from .stagehand import Stagehand

if TYPE_CHECKING:
    from .looping import Looping

__tracebackhide__ = True


class Stage:
    def __init__(self, plane: ControlPlane, programs: Programs, settings: Settings, artefacts: Path) -> None:
        self.plane = plane
        self.api = plane.api
        self.mirror = plane.mirror
        self.programs = programs
        self.settings = settings
        self.artefacts = artefacts
        """Where logs go. No credential may."""
        self.timeline = Timeline()
        self.subjects: list[Subject] = []
        self.looping: list[Looping] = []
        self.cleanups = contextlib.ExitStack()
        self.audit = AuditLog(plane.access.audit_log)
        self.namespace = plane.new_namespace()
        self.narrator = Narrator(plane.mirror, self.timeline)
        self.stagehand = Stagehand(plane)
        self.kubelets = Kubelets(plane.api, plane.mirror, plane.backdoor, plane.pulse)
        self.cloud = Cloud(self.namespace, self.kubelets, plane.pulse, self.timeline)
        self.cluster_api = ClusterApi(self) if settings.provider == "clusterapi" else None
        self.timeline.gauge = self._levels
        for part in (self.narrator, self.stagehand, self.kubelets, self.cloud):
            self.cleanups.callback(part.close)
        self.checks: list[Callable[[], None]] = [plane.check, self.kubelets.worker.check, self.stagehand.worker.check]
        """Each raises HarnessError once its part of the harness is broken."""

    @property
    def activity(self) -> int:
        """Rises whenever a node or a pod changes, or the cloud is asked to."""
        return self.narrator.changes + len(self.cloud.calls)

    def private_folder(self) -> Path:
        """A new folder for credentials, which goes with the case."""
        return Path(self.cleanups.enter_context(tempfile.TemporaryDirectory(dir=self.plane.access.private_folder)))

    def new_gate(self) -> LoopGate:
        return LoopGate(self.plane.pulse, self.timeline)

    def launch(
        self,
        component: Component,
        *,
        case: Sequence[str],
        wiring: Sequence[str] = (),
        tuning: Sequence[str] = (),
        api_port: int | None = None,
    ) -> Subject:
        """Starts a subject under its own ServiceAccount."""
        subject = Subject(
            self.programs[component],
            site=site_of(self, component, api_port),
            log=self.artefacts / f"{component.name}-{len(self.subjects) + 1}.log",
            wiring=wiring,
            tuning=tuning,
            case=case,
            on_exit=self.plane.pulse.beat,
        )
        self.cleanups.callback(subject.kill)
        self.subjects.append(subject)
        self.timeline.add("case", f"starts {subject.title} {' '.join(case)}".rstrip())
        return subject

    def create(self, item: Object) -> Object:
        """Creates an object, in the case's namespace unless it names another."""
        item = self.api.as_served(item)
        if self.api.is_namespaced(item):
            item = item | {"metadata": {"namespace": self.namespace} | item["metadata"]}
        return self.api.create(item)

    def check_harness(self) -> None:
        for check in self.checks:
            check()

    def check(self) -> None:
        # The harness first: a subject that dies along with its API server is not to blame.
        self.check_harness()
        for subject in self.subjects:
            subject.check()

    def holds_within(self, holds: Callable[[], object], timeout: float) -> bool:
        def holds_or_broke() -> object:
            self.check()
            return holds()

        return self.plane.pulse.wait(holds_or_broke, timeout)

    def wait(self, holds: Callable[[], object], what: str, *, extra_seconds: float = 0) -> None:
        """Waits for something that the subject should bring about."""
        timeout = self.settings.patience + extra_seconds
        if not self.holds_within(holds, timeout):
            raise SubjectError(f"waited {timeout:g} s for {what}")

    def motion(self) -> str | None:
        """What Kubernetes or the fakes are still working on, if anything."""
        # In this order, because a machine that boots leaves work for its kubelet.
        if any(group.has_timers for group in self.cloud.groups.copy().values()):
            return "a machine is booting"
        return self.motion_in_kubernetes()

    def motion_in_kubernetes(self) -> str | None:
        if not (self.kubelets.worker.is_idle and self.stagehand.worker.is_idle):
            return "the fake kubelet has work queued"
        return next(motion.reasons(self.mirror, self.stagehand.is_due_to_age), None)

    def await_rest(self) -> None:
        """Returns once Kubernetes and the fakes have done all that they will, and watchers have been told."""
        while True:
            self.mirror.sync()
            if not self.motion():
                self.plane.publish()
                if not self.motion():
                    return
            self._await_stillness()

    def _await_stillness(self) -> None:
        """A large scene may take any time, as long as something keeps changing."""
        seen = None
        while seen != self.activity:
            seen = self.activity
            if self.holds_within(lambda: not self.motion(), self.settings.patience):
                return
        raise HarnessError(f"the cluster does not come to rest: {self.motion()}")

    def _levels(self) -> dict[str, int]:
        pending = sum("nodeName" not in pod["spec"] and is_live(pod) for pod in self.mirror.list("Pod"))
        return {name: group.target for name, group in self.cloud.groups.copy().items()} | {PENDING_PODS: pending}

    def close(self) -> None:
        self.cleanups.close()
