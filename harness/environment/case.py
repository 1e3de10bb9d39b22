"""Puts together everything that one case runs on. Each part gets only the parts that it needs."""

import contextlib
import functools
from pathlib import Path

from ..backends.plane import ControlPlane
from ..cloud.model import Cloud
from ..kube.audit import AuditLog
from ..kube.objects import Object, is_live
from ..kubelet.fleet import Kubelets
from ..model.case_time import CaseTime
from ..model.settings import Settings
from ..pacing.gate import Gate
from ..process.scope import Scope
from ..process.worker import Worker
from ..providers.registry import provider_named
from ..subjects.launcher import Subject
from ..subjects.program import Programs
from ..timeline.record import Timeline
from ..timeline.story import PENDING_PODS
from .clock import Clock
from .loops import LoopDriver
from .pod_ageing import PodAgeing
from .recorder import ChangeRecorder
from .rest import Rest
from .stray_cleanup import StrayCleanup
from .subjects import Subjects
from .waits import Waits

__tracebackhide__ = True


class CaseEnvironment:
    """A namespace and a fake cloud on a clean control plane, until it is closed."""

    def __init__(self, plane: ControlPlane, programs: Programs, settings: Settings, artefacts: Path) -> None:
        time, provider = CaseTime(plane.changes), provider_named(settings.provider)
        self.plane = plane
        self.scope = scope = Scope(plane.access.private_folder)
        self.namespace = plane.new_namespace()
        self.timeline = Timeline(time.now)
        self.audit = AuditLog(plane.access.audit_log)
        self.recorder = ChangeRecorder(self.timeline)
        self.subjects = Subjects(plane, scope, programs, settings, artefacts)
        self.drivers: list[LoopDriver] = []
        # The harness is checked first, because a subject that dies along with its API server is not to blame.
        self.waits = Waits(plane.changes, settings.patience, [scope.check, self.subjects.check])

        self.kubelets = Kubelets(plane.api, plane.mirror, plane.etcd_writer, plane.changes, time)
        self.cloud = Cloud(
            self.namespace,
            platform=provider.platform,
            machines=self.kubelets,
            time=time,
            changes=plane.changes,
            timeline=self.timeline,
        )
        self.provider = provider(self.cloud, plane, self.namespace, scope)
        self.timeline.gauge = self._levels

        editor = Worker("ageing pods and erasing strays", plane.changes)
        ageing, strays = PodAgeing(plane, editor), StrayCleanup(plane, editor)
        self.rest = Rest(
            plane,
            self.waits,
            time=time,
            workers=[self.kubelets.worker, editor],
            ageing=ageing,
            activity=lambda: self.recorder.changes + len(self.cloud.calls) + round(time.moved * 1000),
        )
        self.clock = Clock(
            time,
            plane,
            subjects=self.subjects,
            drivers=self.drivers,
            waits=self.waits,
            rest=self.rest,
            unaged_kinds=provider.own_kinds,
        )
        for part in (editor, self.kubelets, self.cloud, time, self.clock):
            scope.enter_context(contextlib.closing(part))
        listeners = (
            part.observe for part in (self.recorder, strays, ageing, self.kubelets, self.kubelets.csi, self.rest)
        )
        scope.enter_context(plane.mirror.listening(*listeners))
        scope.watch(plane.check, self.kubelets.worker.check, editor.check)

    def create(self, item: Object) -> Object:
        """Creates an object, in the case's namespace unless it names another."""
        api = self.plane.api
        item = api.as_served(item)
        if api.is_namespaced(item):
            item = item | {"metadata": {"namespace": self.namespace} | item["metadata"]}
        return api.create(item)

    def drive(self, subject: Subject, gate: Gate) -> LoopDriver:
        """Takes on a subject that works in loops."""
        gate.on_admission.append(self.timeline.begin_loop)
        self.scope.callback(gate.end)
        self.drivers.append(driver := LoopDriver(subject, gate, self.waits, self.rest, self.plane.mirror))
        driver.hooks.after_each = self.clock.confirm
        driver.hooks.skip_sleep = functools.partial(self.clock.skip_sleep, subject)
        return driver

    def close(self) -> None:
        self.scope.close()

    def _levels(self) -> dict[str, int]:
        pending = sum("nodeName" not in pod["spec"] and is_live(pod) for pod in self.plane.mirror.list("Pod"))
        return {name: group.target for name, group in self.cloud.groups.items()} | {PENDING_PODS: pending}
