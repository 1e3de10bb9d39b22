"""Spares Python's garbage collector the work of going over a large cluster again and again."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_collection(*, keep: bool = False) -> Iterator[None]:
    """For a step that makes millions of objects and few cycles. With `keep`, later collections skip them too."""
    gc.disable()
    try:
        yield
    finally:
        if keep:
            gc.freeze()
        gc.enable()
