"""The fake cloud's `externalgrpc` front: one server for the old and the new wire format."""

import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import msgspec
from google.protobuf.message import Message

from ..kube.tls import Authority
from ..model.machine import Machine
from ..model.network import ON_LOOPBACK, Address
from ..model.shape import MAX_GROUP_SIZE
from ..timeline.gate import LoopGate
from . import encoding
from . import wire_pb2 as wire
from .model import Cloud, RefusalError

SERVICE = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider"
_POD_PRICE = 0.01
_CALL_TIMEOUT = "10m"  # So that a held deletion stays in flight. Releases before 1.29 give up after 5 s regardless.


class _UnimplementedError(Exception):
    pass


class _PausedError(Exception):
    pass


class ExternalGrpcFront:
    """Serves one autoscaler process, so that its loops are counted apart from any other's."""

    def __init__(
        self, cloud: Cloud, gate: LoopGate, folder: Path, address: Address = ON_LOOPBACK, *, mutual_tls: bool = False
    ) -> None:
        self._address = address
        self._cloud = cloud
        self._gate = gate
        methods: dict[str, tuple[type[Message], Callable[[Any], Message]]] = {
            "Refresh": (wire.Nothing, self._refresh),
            "Cleanup": (wire.Nothing, lambda _: wire.Nothing()),
            "GPULabel": (wire.Nothing, lambda _: wire.Text(text=cloud.gpu_label)),
            "GetAvailableGPUTypes": (wire.Nothing, lambda _: wire.Nothing()),
            "NodeGroups": (wire.Nothing, lambda _: wire.Groups(groups=map(encoding.group, cloud.managed_groups))),
            "NodeGroupForNode": (wire.NodeQuery, self._membership),
            "NodeGroupTargetSize": (wire.GroupQuery, lambda query: wire.Target(size=cloud.group(query.group).target)),
            "NodeGroupNodes": (wire.GroupQuery, lambda query: encoding.instances(cloud.group(query.group))),
            "NodeGroupTemplateNodeInfo": (wire.GroupQuery, lambda query: encoding.template(cloud.group(query.group))),
            "NodeGroupGetOptions": (wire.OptionsQuery, self._options),
            "NodeGroupIncreaseSize": (wire.Resize, self._increase),
            "NodeGroupDecreaseTargetSize": (wire.Resize, self._decrease),
            "NodeGroupDeleteNodes": (wire.Deletion, self._delete),
            "PricingNodePrice": (wire.NodeQuery, self._node_price),
            "PricingPodPrice": (wire.Nothing, lambda _: wire.Price(amount=_POD_PRICE)),
        }
        handlers = {name: self._handler(name, *method) for name, method in methods.items()}
        # Every held deletion keeps a thread, and threads are only made on demand.
        self._threads = ThreadPoolExecutor(MAX_GROUP_SIZE, "fake cloud")
        self._server = grpc.server(
            self._threads, [grpc.method_handlers_generic_handler(SERVICE, handlers)], options=[("grpc.so_reuseport", 0)]
        )
        self.failure: Exception | None = None
        config = self._listen_securely(folder) if mutual_tls else self._listen()
        (folder / "cloud.json").write_bytes(msgspec.json.encode(config | {"grpc_timeout": _CALL_TIMEOUT}))
        self.flags = ["--cloud-provider=externalgrpc", f"--cloud-config={folder / 'cloud.json'}"]
        self._server.start()

    def close(self) -> None:
        self._gate.open(loops=0)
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

    def _handler(
        self, name: str, request_type: type[Message], answer: Callable[[Any], Message]
    ) -> "grpc.RpcMethodHandler[Message, Message]":
        # Refresh waits at the gate, which it must not do while it locks everyone else out.
        lock = contextlib.nullcontext() if name == "Refresh" else self._cloud.lock

        def handle(request: Message, context: grpc.ServicerContext) -> Message:
            try:
                if name != "Refresh":
                    self._require_service()
                with lock:
                    return answer(request)
            except _PausedError:
                context.abort(grpc.StatusCode.UNAVAILABLE, "paused by scalecheck; this is not a fault")
            except _UnimplementedError:
                context.abort(grpc.StatusCode.UNIMPLEMENTED, "not implemented")
            except RefusalError as refusal:
                context.abort(grpc.StatusCode.UNKNOWN, str(refusal))
            except Exception as error:
                self.failure = error  # Our own bug must not pass for a cloud's refusal.
                raise

        return grpc.unary_unary_rpc_method_handler(
            handle, request_type.FromString, lambda reply: reply.SerializeToString()
        )

    def _require_service(self) -> None:
        if self._cloud.is_down:
            raise RefusalError("the provider is down")

    def _refresh(self, _: wire.Nothing) -> wire.Nothing:
        if not self._gate.admit():
            raise _PausedError
        self._require_service()
        return wire.Nothing()

    def _membership(self, query: wire.NodeQuery) -> wire.Membership:
        group = self._cloud.group_of(query.node.provider_id)
        return wire.Membership(group=encoding.group(group) if group else wire.Group())

    def _options(self, query: wire.OptionsQuery) -> wire.OptionsAnswer:
        group = self._cloud.group(query.group)
        if group.faults.options_unimplemented:
            raise _UnimplementedError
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

    def _node_price(self, query: wire.NodeQuery) -> wire.Price:
        # Asked about templates too, which are no instances.
        return wire.Price(amount=self._cloud.group(Machine.group_name(query.node.provider_id)).spec.price)
