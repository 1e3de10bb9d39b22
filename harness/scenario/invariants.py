"""What must hold after every case, whatever the case was about."""

from collections.abc import Iterator

from ..kube.audit import Request
from ..model.errors import SubjectError
from .stage import Stage

__tracebackhide__ = True


def check(stage: Stage) -> None:
    stage.check()
    broken = [*stage.cloud.violations, *(problem for request in stage.audit.requests() for problem in _judge(request))]
    if broken:
        raise SubjectError("the subject broke an invariant: " + "; ".join(dict.fromkeys(broken)))


def _judge(request: Request) -> Iterator[str]:
    is_deletion = request.verb in ("delete", "deletecollection")
    if is_deletion and request.resource == "pods":
        yield f"it tried to delete pod {request.name} instead of evicting it"
    elif is_deletion and request.resource == "nodes":
        yield f"it tried to delete node {request.name} behind the provider's back"
    elif not request.authorized:
        yield f"it tried to {request.verb} {request.resource}, which the role of {request.account} does not allow"
