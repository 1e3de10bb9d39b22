"""Carrying out a scale-up, and clearing away what an earlier one failed to deliver."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..runtime import log
from .decide.health import ClusterHealth, HealthTracker, plan_repairs
from .decide.templates import TemplateOf
from .kube.events import Events
from .metrics import Metrics
from .model.groups import Failure, Group, Instance
from .options import Options
from .providers import CloudError, Provider


class Grower:
    def __init__(
        self, provider: Provider, tracker: HealthTracker, events: Events, metrics: Metrics, options: Options
    ) -> None:
        self._provider, self._tracker = provider, tracker
        self._events, self._metrics, self._options = events, metrics, options

    def grow(
        self, increases: Mapping[Group, int], cluster: ClusterHealth, template_of: TemplateOf, now: float
    ) -> list[Group]:
        """Returns the groups that grew. One that refuses is backed off."""
        if self._options.parallel_scale_up:
            with ThreadPoolExecutor(len(increases)) as pool:
                failures = list(pool.map(self._increase, increases, increases.values()))
        else:
            failures = []
            for group, count in increases.items():
                failures.append(self._increase(group, count))
                # The next loop deals the rest out among the groups that are not backed off.
                if failures[-1]:
                    break
        grown = []
        for (group, count), failure in zip(increases.items(), failures, strict=False):
            health = cluster.groups[group.id]
            if failure:
                self._tracker.failed(group, failure, now)
                self._metrics.failed_scale_ups.labels(failure.code).inc()
                self._metrics.failed_creations.labels(failure.code).inc(count)
                health.backoff = failure
                continue
            self._tracker.scaled_up(group, count, now)
            if template := template_of(group):
                self._metrics.scaled_up(template.node, cluster.gpu_label, count)
            group.target += count
            health.scaling_up = True
            grown.append(group)
        return grown

    def report_failures(self, cluster: ClusterHealth) -> None:
        for group, failure, timed_out in cluster.new_failures:
            health = cluster.groups[group.id]
            missing = health.overdue + len(health.long_unregistered) if timed_out else len(health.failed)
            self._metrics.failed_scale_ups.labels(failure.code).inc()
            self._metrics.failed_creations.labels(failure.code).inc(missing)
            if timed_out:
                self._events.on_status("ScaleUpTimedOut", failure.message, warning=True)
            else:
                kind = "OutOfResource" if failure.out_of_resources else "Other"
                message = f"Failed adding nodes to group {group.id} due to {kind}.{failure.code}: {failure.message}"
                self._events.on_status("ScaleUpFailed", message, warning=True)

    def repair(self, cluster: ClusterHealth) -> bool:
        """Returns whether anything in the cloud was changed."""
        changed = False
        for health in cluster.groups.values():
            unregistered, failed, decrease = plan_repairs(health, self._options)
            if unregistered:
                changed |= self._delete_unregistered(health.group, unregistered)
            # In an unhealthy cluster the fault may not be the cloud's, so targets are left alone.
            if failed and cluster.healthy:
                changed |= self._delete(health.group, failed) is None
            if decrease and cluster.healthy:
                changed |= self._decrease(health.group, decrease)
        return changed

    def _increase(self, group: Group, count: int) -> Failure | None:
        sizes = f"to {group.target + count} instead of {group.target} (max: {group.max_size})"
        self._events.on_status("ScaledUpGroup", f"Scale-up: setting group {group.id} size {sizes}")
        try:
            self._provider.increase(group, count)
        except CloudError as error:
            self._events.on_status(
                "FailedToScaleUpGroup", f"Scale-up failed for group {group.id}: {error}", warning=True
            )
            return Failure("cloudProviderError", str(error))
        self._events.on_status("ScaledUpGroup", f"Scale-up: group {group.id} size set {sizes}")
        return None

    def _decrease(self, group: Group, count: int) -> bool:
        log.info(f"Lowering the target of {group.id} by {count}: the instances never came")
        try:
            self._provider.decrease(group, count)
        except CloudError as error:
            message = f"Failed to decrease target size for group {group.id}: {error}"
            self._events.on_status("FailedToRevertScaleUp", message, warning=True)
            return False
        return True

    def _delete_unregistered(self, group: Group, instances: Sequence[Instance]) -> bool:
        error = self._delete(group, instances)
        for instance in instances:
            if error:
                message = f"Failed to remove node {instance.id}: {error}"
                self._events.on_status("DeleteUnregisteredFailed", message, warning=True)
            else:
                self._events.on_status("DeleteUnregistered", f"Removed unregistered node {instance.id}")
                self._metrics.unregistered_removed.inc()
        return error is None

    def _delete(self, group: Group, instances: Sequence[Instance]) -> CloudError | None:
        try:
            self._provider.delete_instances(group, instances)
        except CloudError as error:
            log.warning(f"Failed to delete {len(instances)} instances of {group.id}: {error}")
            return error
        self._tracker.dismissed(instances)
        return None
