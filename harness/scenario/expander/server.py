"""The expander's TLS server, and a case's handle on it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc

from ...environment.case import CaseEnvironment
from ...kube.tls import Authority
from ...model.component import AUTOSCALER
from . import wire_pb2 as wire

SERVICE = "grpcplugin.Expander"


@dataclass(frozen=True)
class Offer:
    """One way to grow that an autoscaler has put to the expander."""

    nodes: int
    pods: list[str]
    """The names of the pods that those nodes would take, sorted."""
    labels: dict[str, str]
    """The labels of the group's template."""


class Expander:
    """It serves until the case ends. At first it keeps every option."""

    def __init__(self, environment: CaseEnvironment) -> None:
        self.questions: list[dict[str, Offer]] = []
        """The offers of each request so far, by the name of their group."""
        self._timeline = environment.timeline
        self._chosen: Sequence[str] | None = None
        self._is_failing = False

        address = environment.subjects.site(AUTOSCALER).harness
        authority = Authority(environment.scope.private_folder(), "expander-ca")
        identity = authority.issue("expander", address.dial)
        handler = grpc.unary_unary_rpc_method_handler(
            self._answer, wire.Question.FromString, wire.Answer.SerializeToString
        )
        server = grpc.server(
            environment.scope.enter_context(ThreadPoolExecutor(1, "fake expander")),
            [grpc.method_handlers_generic_handler(SERVICE, {"BestOptions": handler})],
            options=[("grpc.so_reuseport", 0)],
        )
        credentials = grpc.ssl_server_credentials([(identity.key.read_bytes(), identity.certificate.read_bytes())])
        port = server.add_secure_port(f"{address.listen}:0", credentials)
        server.start()
        environment.scope.callback(lambda: server.stop(grace=None).wait())

        self.url_flag = f"--grpc-expander-url={address.dial}:{port}"
        self.flags = self.url_flag, f"--grpc-expander-cert={authority.certificate}"
        """They lead an autoscaler here. The case adds `--expander`, with `grpc` at some place in the chain."""

    def choose(self, *groups: str) -> None:
        """From now on it answers with these groups, even with one that was not on offer. With none, it rejects all."""
        self._timeline.add("case", f"has the expander choose {', '.join(groups) or 'nothing'}")
        self._chosen, self._is_failing = groups, False

    def fail(self) -> None:
        """From now on every request ends with an error."""
        self._timeline.add("case", "breaks the expander")
        self._is_failing = True

    def _answer(self, question: wire.Question, context: grpc.ServicerContext) -> wire.Answer:
        # A provider may put a kind and a namespace before the group's name.
        options = {option.group.rpartition("/")[2]: option for option in question.options}
        self.questions.append({name: _offer(option, question) for name, option in options.items()})
        if self._is_failing:
            context.abort(grpc.StatusCode.INTERNAL, "the case makes this call fail")
        chosen = options if self._chosen is None else self._chosen
        return wire.Answer(options=[options.get(name, wire.Option(group=name, nodes=1)) for name in chosen])


def _offer(option: wire.Option, question: wire.Question) -> Offer:
    template = (question.templates or question.legacy_templates).get(option.group, wire.Resource())
    pods = sorted(pod.metadata.name for pod in option.pods or option.legacy_pods)
    return Offer(option.nodes, pods, dict(template.metadata.labels))
