"""Starts the subjects of one case, and decides whose fault it is if one lacks a flag."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from ..backends.kind_config import API_PORT
from ..backends.plane import ControlPlane
from ..kube.audit import AuditLog
from ..model.component import Component
from ..model.errors import CaseError, MissingFeatureError, SubjectError
from ..model.names import suggestion
from ..model.settings import Settings
from ..process.patience import Patience
from ..process.ports import LOOPBACK
from ..process.relay import Relay
from ..process.scope import Scope
from ..process.variables import child_environment
from ..subjects.deployed import InCluster
from ..subjects.launcher import Subject
from ..subjects.program import Program, Programs
from ..subjects.releases import GATE_PREFIX, history_of
from ..subjects.site import Site, ThisMachine

__tracebackhide__ = True

HUNG_STARTS_TO_GIVE_UP = 2
"""A build that has never looped is not started again after hanging this often. Once may have been the machine."""

_BANNER_POLL = 0.01  # Seconds.
# client-go pings an idle connection and drops it if no answer comes in time, which a move of the clock could cause.
_NO_PINGS = {"HTTP2_READ_IDLE_TIMEOUT_SECONDS": "0"}


class Subjects:
    """Iterates over the subjects that the case has started."""

    def __init__(
        self, plane: ControlPlane, scope: Scope, programs: Programs, settings: Settings, artefacts: Path
    ) -> None:
        self.programs = programs
        self.artefacts = artefacts
        """Where logs go. No credential may."""
        self.flags_of_forks: Collection[str] = ()
        """Flags that no release of upstream has, and that are known not to be misspelt."""
        self._plane, self._scope, self._settings = plane, scope, settings
        self._requests: dict[Subject, AuditLog] = {}

    def __iter__(self) -> Iterator[Subject]:
        return iter(self._requests.copy())

    def launch(
        self,
        component: Component,
        *,
        case: Sequence[str],
        wiring: Sequence[str] = (),
        tuning: Sequence[str] = (),
        needs: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        api_port: int | None = None,
    ) -> Subject:
        """Starts a subject under its own ServiceAccount. It must have the flags of `case` and of `needs`."""
        program = self.programs[component]
        if program.hung_starts >= HUNG_STARTS_TO_GIVE_UP and not program.has_looped:
            raise SubjectError(f"not started, because it hung in {program.hung_starts} earlier cases and never looped")

        def start(flags: Sequence[str]) -> Subject:
            requests = AuditLog(self._plane.access.audit_log)
            subject = Subject(
                program,
                site=self.site(component, api_port, variables),
                log=self.artefacts / f"{component.name}-{len(self._requests) + 1}.log",
                wiring=wiring,
                tuning=tuning,
                case=flags,
                on_exit=self._plane.changes.notify,
            )
            self._scope.callback(subject.end)
            self._requests[subject] = requests
            return subject

        if lacking := program.lacking([*case, *needs]):
            self._refuse_misspelt(program, lacking)
            if program.release is None:
                program.release = "" if program.is_ours else self._release_announced_by(start([]))
            _raise_lack(program, lacking)
        return start(case)

    def requests_of(self, subject: Subject) -> AuditLog:
        """The API requests of all subjects since this one was started."""
        return self._requests[subject]

    def has_called_api(self, subject: Subject) -> bool:
        return self._requests[subject].has_seen(subject.program.component.account)

    def check(self) -> None:
        for subject in self:
            subject.check()

    def site(
        self, component: Component, api_port: int | None = None, variables: Mapping[str, str] | None = None
    ) -> Site:
        """`api_port` is that of a relay on loopback, through which the subject is to reach the API server."""
        plane, image = self._plane, self.programs[component].image
        node, bridge = plane.access.node, plane.access.bridge
        if not (node and image):
            home = self._scope.private_folder()
            reached = dataclasses.replace(plane.api.endpoint, port=api_port or plane.api.endpoint.port)
            kubeconfig = reached.write_kubeconfig(home / "kubeconfig", token=plane.token(component.account))
            inherited = child_environment(kubeconfig, home=home, passed=self._settings.pass_env)
            return ThisMachine(kubeconfig, bridge, {**_NO_PINGS, **inherited, **(variables or {})})
        api_address = LOOPBACK, API_PORT
        if api_port:
            onward = self._scope.enter_context(contextlib.closing(Relay(LOOPBACK, api_port, listen=bridge.listen)))
            api_address = bridge.dial, onward.port
        return InCluster(
            image,
            component.account,
            node=node,
            api=plane.api,
            mirror=plane.mirror,
            api_address=api_address,
            harness=bridge,
            wait=plane.wait,
            cleanups=self._scope,
            variables=variables or {},
        )

    def _refuse_misspelt(self, program: Program, lacking: Sequence[str]) -> None:
        history = history_of(program.component)
        known = history.flags_of() | program.offered | set(self.flags_of_forks)
        for name in lacking:
            # The Cluster Autoscaler's gates are those of Kubernetes, of which we keep no list.
            if name not in known and (history.gates or not name.startswith(GATE_PREFIX)):
                raise CaseError(
                    f"no release of the {program.component.title} has --{name}, and nor does this build."
                    f"{suggestion(f'--{name}', (f'--{each}' for each in known))}"
                    f' If it is a fork\'s own flag, mark the case with needs("--{name}")'
                )

    def _release_announced_by(self, subject: Subject) -> str:
        """Upstream's programs have no --version. They log their release before they first call the API server."""
        patience = Patience(self._settings.patience)
        while subject.is_running and not (subject.release or self.has_called_api(subject) or patience.is_spent):
            self._plane.changes.wait(lambda: not subject.is_running, _BANNER_POLL)
        subject.kill()
        return subject.release or ""


def _raise_lack(program: Program, lacking: Sequence[str]) -> NoReturn:
    title, release = program.component.title, program.release
    if release and (lost := [name for name in lacking if name in history_of(program.component).flags_of(release)]):
        raise SubjectError(f"this {title} announces {release} but has no --{', --'.join(lost)}, which that release has")
    raise MissingFeatureError(f"this {title} has no --{', --'.join(lacking)}")
