"""Leader election on a Lease, compatible with client-go's, so that replicas of either kind exclude each other."""

import math
import os
import socket
import threading
from typing import Any

import msgspec

from . import clock, log
from .client import ApiError, Client
from .flags import ElectionFlags
from .objects import timestamp


class LeaderElection:
    """`acquire` blocks until we lead. Losing the Lease afterwards ends the process: two leaders are worse than none."""

    def __init__(self, client: Client, namespace: str, name: str, flags: ElectionFlags) -> None:
        self.identity = f"{socket.gethostname()}_{os.urandom(8).hex()}"
        self._client, self._name, self._flags = client.sibling(), name, flags
        self._leases = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"
        self._seen: dict[str, Any] = {}
        self._seen_at = 0.0
        self._renewed = threading.Event()
        self._released = threading.Event()
        self._writing = threading.Lock()

    def acquire(self, stop: threading.Event) -> bool:
        """Returns False if `stop` was set first."""
        log.info(f"Attempting to acquire leader lease {self._name} as {self.identity}")
        while not self._claim():
            if stop.wait(self._flags.leader_elect_retry_period):
                return False
        log.info(f"Successfully acquired lease {self._name}")
        threading.Thread(target=self._renew, name="lease", daemon=True).start()
        threading.Thread(target=self._enforce_deadline, name="lease-deadline", daemon=True).start()
        return True

    def release(self) -> None:
        """Let another replica take over without waiting for the Lease to expire."""
        self._released.set()
        with self._writing:
            try:
                lease = msgspec.json.decode(self._client.get(f"{self._leases}/{self._name}"))
                if lease["spec"].get("holderIdentity") == self.identity:
                    lease["spec"].update(holderIdentity="", leaseDurationSeconds=1)
                    self._client.put(f"{self._leases}/{self._name}", lease)
            except ApiError as error:
                log.warning(f"Failed to release lease {self._name}: {error}")

    def _renew(self) -> None:
        while not self._released.wait(self._flags.leader_elect_retry_period):
            with self._writing:
                if not self._released.is_set() and self._claim():
                    self._renewed.set()

    def _enforce_deadline(self) -> None:
        # Apart from the renewals, because one of those may hang for longer than the deadline.
        while self._renewed.wait(self._flags.leader_elect_renew_deadline):
            self._renewed.clear()
        if not self._released.is_set():
            log.fatal(f"Lost leadership: lease {self._name} was not renewed in time")

    def _claim(self) -> bool:
        try:
            try:
                lease = msgspec.json.decode(self._client.get(f"{self._leases}/{self._name}"))
            except ApiError as error:
                if error.status != 404:
                    raise
                self._client.post(self._leases, {"metadata": {"name": self._name}, "spec": self._ours({})})
                return True
            spec = lease.get("spec", {})
            if self._held_by_another(spec):
                return False
            self._client.put(f"{self._leases}/{self._name}", {**lease, "spec": self._ours(spec)})
        except ApiError as error:
            log.warning(f"Failed to claim lease {self._name}: {error}")
            return False
        return True

    def _held_by_another(self, spec: dict[str, Any]) -> bool:
        # Expiry is timed from when we saw the last change, so the holder's clock does not matter.
        if spec != self._seen:
            self._seen, self._seen_at = spec, clock.transport()
        expired = clock.transport() - self._seen_at >= spec.get("leaseDurationSeconds", 0)
        return spec.get("holderIdentity", "") not in ("", self.identity) and not expired

    def _ours(self, spec: dict[str, Any]) -> dict[str, Any]:
        now = timestamp(clock.wall(), micro=True)
        if spec.get("holderIdentity") != self.identity:
            transitions = spec.get("leaseTransitions", 0) + 1 if spec else 0
            spec = {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        return {**spec, "renewTime": now, "leaseDurationSeconds": math.ceil(self._flags.leader_elect_lease_duration)}
