"""What must hold after every case, whatever the case was about and however it ended."""

from collections.abc import Iterator

from ..kube.audit import Request
from ..model.errors import BrokenSubjectError, CaseError
from .case import CaseEnvironment

__tracebackhide__ = True


def faults(environment: CaseEnvironment) -> list[BrokenSubjectError]:
    """Each crash and each broken invariant. Raises HarnessError if the harness itself has broken."""
    environment.scope.check()
    found = []
    for subject in environment.subjects:
        try:
            subject.check()
        except BrokenSubjectError as crash:
            found.append(crash)
    requests = environment.audit.requests()
    broken = [*environment.cloud.violations, *(problem for request in requests for problem in _problems(request))]
    return found + [BrokenSubjectError(f"the subject broke an invariant: {each}") for each in dict.fromkeys(broken)]


def require_observed_subjects(environment: CaseEnvironment) -> None:
    """A subject loops only while the case waits on it, so a case that never does has tested nothing."""
    drivers = environment.drivers
    observed = {driver.subject.program.component for driver in drivers if driver.was_observed}
    for driver in drivers:
        was_replaced = driver.subject.may_exit and driver.subject.program.component in observed
        if not (driver.was_observed or was_replaced):
            raise CaseError(
                f"it starts {driver.subject.title} and never lets it loop. Call settle(), loop() or wait_until() on it"
            )


def _problems(request: Request) -> Iterator[str]:
    is_deletion = request.verb in ("delete", "deletecollection")
    if is_deletion and request.resource == "pods":
        yield f"it tried to delete pod {request.name} instead of evicting it"
    elif is_deletion and request.resource == "nodes":
        yield f"it tried to delete node {request.name} behind the provider's back"
    elif not request.authorized:
        yield f"it tried to {request.verb} {request.resource}, which the role of {request.account} does not allow"
