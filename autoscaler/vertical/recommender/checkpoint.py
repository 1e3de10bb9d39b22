"""A history as a VerticalPodAutoscalerCheckpoint, in the format that upstream's recommender reads and writes."""

from datetime import UTC, datetime

from msgspec import field

from ...runtime.objects import Object, Struct
from .histogram import NEVER, Histogram
from .history import History, Retention

CHECKPOINTS = "verticalpodautoscalercheckpoints"
VERSION = "v3"


class SavedHistogram(Struct):
    reference_timestamp: datetime | None = None
    bucket_weights: dict[int, int] = field(default_factory=dict)
    total_weight: float = 0.0


class Saved(Struct):
    version: str = ""
    last_update_time: datetime | None = None
    first_sample_start: datetime | None = None
    last_sample_start: datetime | None = None
    total_samples_count: int = 0
    cpu_histogram: SavedHistogram = field(default_factory=SavedHistogram)
    memory_histogram: SavedHistogram = field(default_factory=SavedHistogram)


class Subject(Struct):
    vpa_object_name: str = ""
    container_name: str = ""


class Checkpoint(Object):
    spec: Subject = field(default_factory=Subject)
    status: Saved = field(default_factory=Saved)


def save(history: History) -> Saved:
    return Saved(
        version=VERSION,
        first_sample_start=moment(history.first_sample),
        last_sample_start=moment(history.last_sample),
        total_samples_count=history.samples,
        cpu_histogram=_save_histogram(history.cpu),
        memory_histogram=_save_histogram(history.memory),
    )


def restore(saved: Saved, retention: Retention) -> History:
    """Raises `ValueError` for a checkpoint that cannot be trusted."""
    if saved.version != VERSION:
        raise ValueError(f"its version is {saved.version!r}, not {VERSION!r}")
    history = History(retention)
    history.first_sample, history.last_sample = _unix(saved.first_sample_start), _unix(saved.last_sample_start)
    history.samples = saved.total_samples_count
    for histogram, part in ((history.cpu, saved.cpu_histogram), (history.memory, saved.memory_histogram)):
        histogram.restore(part.bucket_weights, part.total_weight, _unix(part.reference_timestamp))
    return history


def _save_histogram(histogram: Histogram) -> SavedHistogram:
    return SavedHistogram(
        reference_timestamp=moment(histogram.reference),
        bucket_weights=histogram.saved_weights(),
        total_weight=histogram.total,
    )


def moment(unix: float) -> datetime | None:
    return None if unix == NEVER else datetime.fromtimestamp(int(unix), UTC)


def _unix(when: datetime | None) -> float:
    return when.timestamp() if when else NEVER
