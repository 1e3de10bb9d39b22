"""One gRPC server for both the old and the new wire format of `externalgrpc`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import msgspec
from google.protobuf.message import Message

from ...cloud.model import Cloud, RefusalError
from ...kube.tls import Authority
from ...model.errors import HarnessError
from ...model.machine import group_in
from ...model.network import ON_LOOPBACK, Address
from ...model.shape import MAX_GROUP_SIZE
from ...pacing.gate import Gate
from . import encoding
from . import wire_pb2 as wire
from .controls import REQUESTS, CallError, Controls

SERVICE = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider"
_POD_PRICE = 0.01
# A held call must outlast any move of the clock. Releases before 1.29 give up after 5 s regardless.
_CALL_TIMEOUT = "876000h"


class Server:
    """Serves one autoscaler process until it is closed."""

    def __init__(
        self,
        cloud: Cloud,
        gate: Gate,
        folder: Path,
        address: Address = ON_LOOPBACK,
        *,
        mutual_tls: bool = False,
        controls: Controls | None = None,
    ) -> None:
        self._address = address
        self._cloud = cloud
        self._gate = gate
        self._controls = controls or Controls()
        answers: dict[str, Callable[[Any], Message]] = {
            "Refresh": lambda _: wire.Nothing(),
            "Cleanup": lambda _: wire.Nothing(),
            "GPULabel": lambda _: wire.Text(text=cloud.gpu_label),
            "GetAvailableGPUTypes": lambda _: wire.Nothing(),
            "NodeGroups": lambda _: wire.Groups(groups=map(encoding.group, cloud.managed_groups)),
            "NodeGroupForNode": self._membership,
            "NodeGroupTargetSize": lambda query: wire.Target(size=cloud.group(query.group).target),
            "NodeGroupNodes": lambda query: encoding.instances(cloud.group(query.group)),
            "NodeGroupTemplateNodeInfo": lambda query: encoding.template(cloud.group(query.group)),
            "NodeGroupGetOptions": self._options,
            "NodeGroupIncreaseSize": self._increase,
            "NodeGroupDecreaseTargetSize": self._decrease,
            "NodeGroupDeleteNodes": self._delete,
            "PricingNodePrice": self._node_price,
            "PricingPodPrice": lambda _: wire.Price(amount=_POD_PRICE),
        }
        handlers = {name: self._handler(name, answer) for name, answer in answers.items()}
        # Every held deletion keeps a thread, and threads are only made on demand.
        self._threads = ThreadPoolExecutor(MAX_GROUP_SIZE, "fake cloud")
        self._server = grpc.server(
            self._threads, [grpc.method_handlers_generic_handler(SERVICE, handlers)], options=[("grpc.so_reuseport", 0)]
        )
        self._failure: Exception | None = None
        config = self._listen_securely(folder) if mutual_tls else self._listen()
        self.config_file = folder / "cloud.json"
        self.config_file.write_bytes(msgspec.json.encode(config | {"grpc_timeout": _CALL_TIMEOUT}))
        self._server.start()

    def check(self) -> None:
        if self._failure:
            raise HarnessError(f"the fake cloud failed: {self._failure!r}") from self._failure

    def close(self) -> None:
        self._gate.end()
        self._server.stop(grace=None).wait()
        self._threads.shutdown(wait=False)

    def _listen(self) -> dict[str, str]:
        return {"address": f"{self._address.dial}:{self._server.add_insecure_port(f'{self._address.listen}:0')}"}

    def _listen_securely(self, folder: Path) -> dict[str, str]:
        authority = Authority(folder, "cloud-ca")
        server, client = authority.issue("cloud", self._address.dial), authority.issue("autoscaler")
        credentials = grpc.ssl_server_credentials(
            [(server.key.read_bytes(), server.certificate.read_bytes())],
            root_certificates=authority.certificate.read_bytes(),
            require_client_auth=True,
        )
        port = self._server.add_secure_port(f"{self._address.listen}:0", credentials)
        files = {"cert": client.certificate, "key": client.key, "cacert": client.authority}
        return {"address": f"{self._address.dial}:{port}"} | {key: str(path) for key, path in files.items()}

    def _handler(self, name: str, answer: Callable[[Any], Message]) -> "grpc.RpcMethodHandler[Message, Message]":
        def handle(request: Message, context: grpc.ServicerContext) -> Message:
            try:
                self._admit(name, request)
                reply = answer(request)
                return encoding.without_legacy_fields(reply) if self._controls.has_only_new_fields else reply
            except CallError as error:
                context.abort(error.status, str(error))
            except RefusalError as refusal:
                context.abort(grpc.StatusCode.UNKNOWN, str(refusal))
            except Exception as error:
                self._failure = error  # Our own bug must not pass for a cloud's refusal.
                raise

        return grpc.unary_unary_rpc_method_handler(
            handle, REQUESTS[name].FromString, lambda reply: reply.SerializeToString()
        )

    def _admit(self, name: str, request: Message) -> None:
        if name == "Refresh" and not self._gate.arrive():
            raise CallError(grpc.StatusCode.UNAVAILABLE, "paused by scalecheck; this is not a fault")
        if self._cloud.is_down:
            raise RefusalError("the provider is down")
        self._controls.check(name, request)

    def _membership(self, query: wire.NodeQuery) -> wire.Membership:
        group = self._cloud.group_of(query.node.provider_id)
        return wire.Membership(group=encoding.group(group) if group else wire.Group())

    def _options(self, query: wire.OptionsQuery) -> wire.OptionsAnswer:
        group = self._cloud.group(query.group)
        if group.faults.options_unimplemented:
            raise CallError(grpc.StatusCode.UNIMPLEMENTED, "not implemented")
        return encoding.options(group.spec.options, query.defaults)

    def _increase(self, resize: wire.Resize) -> wire.Nothing:
        self._cloud.increase(resize.group, resize.change)
        return wire.Nothing()

    def _decrease(self, resize: wire.Resize) -> wire.Nothing:
        self._cloud.decrease_target(resize.group, -resize.change)
        return wire.Nothing()

    def _delete(self, deletion: wire.Deletion) -> wire.Nothing:
        self._cloud.delete(deletion.group, [node.provider_id for node in deletion.nodes])
        return wire.Nothing()

    def _node_price(self, query: wire.NodePriceQuery) -> wire.Price:
        # Asked about templates too, which are no instances.
        return wire.Price(amount=self._cloud.group(group_in(query.node.provider_id)).spec.price)
