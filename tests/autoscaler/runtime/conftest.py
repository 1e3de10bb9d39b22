from types import SimpleNamespace

import pytest

from scalecheck_autoscaler.runtime import informer


@pytest.fixture
def transport(monkeypatch):
    """A clock for informers that moves only by their pauses, which it records, or by being set."""
    fake = SimpleNamespace(now=1000.0, pauses=[])

    def pause(seconds):
        fake.pauses.append(seconds)
        fake.now += seconds

    monkeypatch.setattr(informer, "clock", SimpleNamespace(transport=lambda: fake.now, pause=pause))
    return fake
