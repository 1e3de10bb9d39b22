"""Wiring the autoscaler together, and running its loop until it is told to stop."""

import gc
import importlib.util
import threading
from typing import TYPE_CHECKING

from ..runtime import clock, log, monitoring
from ..runtime.client import ApiError, Client
from ..runtime.events import EventRecorder
from ..runtime.kubeconfig import ConfigError
from .kube.debugging import DebuggingSnapshot
from .kube.watch import ClusterWatch
from .metrics import Metrics
from .options import Options
from .providers import CloudError, Provider

if TYPE_CHECKING:
    from .loop import Autoscaler


def run(options: Options, stop: threading.Event) -> None:
    log.set_verbosity(options.v)
    if options.log_file and not options.logtostderr:
        try:
            log.divert(options.log_file, also_to_stderr=options.alsologtostderr)
        except OSError as error:
            raise ConfigError(f"cannot open --log-file: {error}") from None
    for warning in options.warnings():
        log.warning(warning)
    metrics = Metrics(options)
    client = Client.connect(options.kubeconfig, options.kube_client_qps, options.kube_client_burst)
    wake = threading.Event()
    watch = ClusterWatch(client, options, wake.set if options.frequent_loops_enabled else lambda: None)
    limits = options.max_inactivity, options.max_failing_time, options.max_startup_time
    health = monitoring.Health(watch.unsynced, *limits)
    debugging = DebuggingSnapshot(client.sibling()) if options.debugging_snapshot_enabled else None
    monitoring.serve(options.address, metrics.registry, health, {"/snapshotz": debugging.page} if debugging else {})
    watch.start()

    # These imports take about as long as the first lists, so they are done while those are under way.
    from .kube import status
    from .loop import Autoscaler

    provider = _connect(options)
    recorder = EventRecorder(client, "cluster-autoscaler")
    autoscaler = Autoscaler(options, client, watch, provider, recorder, metrics, debugging)
    election = None
    if options.leader_elect:
        from ..runtime.election import LeaderElection

        election = LeaderElection(client, options.namespace, options.leader_elect_resource_name, options)
    if not watch.wait_until_synced(stop) or (election and not election.acquire(stop)):
        return

    def wake_on_stop() -> None:
        stop.wait()
        wake.set()

    threading.Thread(target=wake_on_stop, daemon=True).start()
    gc.freeze()
    autoscaler.status.write(status.initializing("Starting"), clock.now())
    while True:
        wake.clear()
        if stop.is_set():
            break
        scaled = _loop_once(autoscaler, health, metrics)
        if not (scaled and options.frequent_loops_enabled):
            clock.sleep_until(clock.timer() + options.scan_interval, wake)

    autoscaler.status.delete()
    if election:
        election.release()
    _close(provider)
    recorder.flush(timeout=1)


def _connect(options: Options) -> Provider:
    if options.cloud_provider == "clusterapi":
        from .providers.clusterapi import ClusterApi

        return ClusterApi.connect(options)
    if options.cloud_provider == "aws":
        if not importlib.util.find_spec("botocore"):
            raise ConfigError("--cloud-provider=aws needs botocore; install scalecheck[aws]")
        from .providers.aws import Aws

        return Aws.connect(options)
    from .providers.externalgrpc import ExternalGrpc

    return ExternalGrpc(options.cloud_config)


def _loop_once(autoscaler: "Autoscaler", health: monitoring.Health, metrics: Metrics) -> bool:
    log.info("Starting main loop", v=4)
    health.loop_started()
    try:
        with metrics.timed("main"):
            scaled = autoscaler.run_once()
    except (CloudError, ApiError) as error:
        log.error(f"The loop ended early: {error}")
        metrics.errors.labels("cloudProviderError" if isinstance(error, CloudError) else "apiCallError").inc()
        return False
    except Exception:  # noqa: BLE001 - the next loop starts from a new snapshot; /health-check reports a lasting fault
        log.exception("The loop failed")
        metrics.errors.labels("internalError").inc()
        return False
    health.loop_succeeded()
    metrics.note_activity("mainSuccessful")
    return scaled


def _close(provider: Provider) -> None:
    try:
        provider.close()
    except CloudError as error:
        log.warning(f"Failed to clean up the cloud provider: {error}")
