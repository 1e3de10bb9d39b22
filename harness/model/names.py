"""Refuses a misspelt name with a message that gives the right ones."""

import difflib
from collections.abc import Collection, Iterable

from .errors import CaseError


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid name, to put after another sentence. It is empty if no name is near."""
    return "".join(f" Did you mean {nearest}?" for nearest in difflib.get_close_matches(name, list(valid), n=1))


def require_known(given: Iterable[str], valid: Collection[str], what: str) -> None:
    for name in given:
        if name not in valid:
            raise CaseError(
                f"{name!r} is not {what}.{suggestion(str(name), valid)} The valid ones are: {', '.join(valid)}"
            )
