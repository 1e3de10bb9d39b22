"""Every guess that was made, and all input that was ignored."""

from collections import defaultdict

_NAMED_IN_BRIEF = 12


class Notes:
    """A note is a sentence, and the things that it holds for."""

    def __init__(self) -> None:
        self._guesses: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._ignored: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def guess(self, sentence: str, *things: str) -> None:
        self._guesses[sentence].update(dict.fromkeys(things))

    def ignore(self, sentence: str, *things: str) -> None:
        self._ignored[sentence].update(dict.fromkeys(things))

    def guesses(self, *, in_full: bool = True) -> list[str]:
        return [_line(sentence, list(things), in_full) for sentence, things in self._guesses.items()]

    def ignored(self, *, in_full: bool = True) -> list[str]:
        # Flags are what a reader looks for here, and there are never thousands.
        return [
            _line(sentence, list(things), in_full or sentence.startswith("Flags"))
            for sentence, things in self._ignored.items()
        ]


def listing(things: list[str], most: int = _NAMED_IN_BRIEF) -> str:
    return ", ".join(things[:most]) + (f" and {len(things) - most:,} more" if len(things) > most else "")


def _line(sentence: str, things: list[str], in_full: bool) -> str:
    return f"{sentence}: {listing(things, len(things) if in_full else _NAMED_IN_BRIEF)}" if things else sentence
