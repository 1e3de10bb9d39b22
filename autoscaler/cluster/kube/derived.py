"""Values that are computed from informers, and kept until those change."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ...runtime.informer import Informer
from ...runtime.objects import Object

T = TypeVar("T")
W = TypeVar("W", bound=Object)


class Derived(Generic[T]):
    """A value that is computed again only when one of its informers has changed."""

    def __init__(self, compute: Callable[[], T], *sources: Informer[Any]) -> None:
        self._compute, self._sources = compute, sources
        self._cached: tuple[list[int], T] | None = None

    def __call__(self) -> T:
        revisions = [source.revision for source in self._sources]
        cached = self._cached
        if cached is None or cached[0] != revisions:
            cached = self._cached = revisions, self._compute()
        return cached[1]


def by_key(informer: Informer[W]) -> Derived[dict[str, W]]:
    return Derived(lambda: {item.metadata.key: item for item in informer.items()}, informer)
