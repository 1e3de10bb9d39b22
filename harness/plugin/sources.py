"""`--source`: selects the cases that come from a pull request or a report."""

import pytest

from . import cases, options


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    chosen: set[pytest.Item] = set()
    for source in options.value(config, "source"):
        if not (found := {item for item in items if cases.is_case(item) and _comes_from(item, source)}):
            raise pytest.UsageError(f"--source: none of these cases is marked as coming from {source}")
        chosen |= found
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]


def _comes_from(item: pytest.Item, source: str) -> bool:
    urls = (str(url).lower().rstrip("/") for marker in item.iter_markers("source") for url in marker.args)
    # GitHub numbers pull requests and issues together, and serves each under both words.
    ending = "/" + source.replace("/pull/", "/issues/")
    return any(url.replace("/pull/", "/issues/").endswith(ending) for url in urls)
