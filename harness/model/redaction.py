"""Keeps credentials and terminal escape codes out of what is printed or published. A subject may log anything."""

import itertools
import re
from typing import Any

REDACTED = "[redacted]"

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|[_-](?:pass|pwd)|credentials?|key-data|connection[_-]?string"
    r"|(?:access|account|api|private|secret)[_-]?key(?:[_-]?id)?)"
)
_QUOTED = r"""\\"[^\n]*?\\"|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"""
# A quoted value may go on in further quotes, as in a shell. Any other value ends only at a space.
_VALUE = rf"""(?!["'\\]*\[redacted\])(?:(?:{_QUOTED})+(?:\w\S*)?|\S+)"""
_QUOTE = r"""\\?["']?"""
_BY_SHAPE = re.compile(
    r"eyJ[\w-]{8,}\.[\w-]+\.[\w-]+"  # A JSON web token, as ServiceAccounts have.
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w+/=\s\\]*(?:-----END [A-Z ]*-----)?"
    r"|LS0tLS1CRUdJTi[\w+/=]+"  # Any PEM block in base64, as kubeconfigs have.
    r"|\bA[KS]IA[A-Z0-9]{16}\b"  # The id of an AWS access key.
)
# In each pattern, group 1 is what stays, and the rest of the match is the secret.
_BY_NAME = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        # A YAML field, whose value is the rest of the line or an indented block.
        rf"^(([ \t-]*)[\w.-]{{0,80}}{_SECRET_NAME}:[ \t]+)(?:[|>][-+]?(?:\n\2[ \t].*)+|\S.*)",
        rf"({_SECRET_NAME}{_QUOTE}[ \t]*(?:=>?|:)[ \t]*){_VALUE}",
        # A flag whose value is the next word, on a command line or in a list.
        rf"((?<![\w-])--?[\w.-]{{0,80}}{_SECRET_NAME}(?:{_QUOTE},[ \t]*|{_QUOTE}[ \t]+))(?!{_QUOTE}--){_VALUE}",
        # An environment variable of a pod, in YAML, JSON or Go's notation.
        rf"({_SECRET_NAME}{_QUOTE}[,\s]{{1,80}}{_QUOTE}value{_QUOTE}:[ \t]*){_VALUE}",
        rf"(\bAuthorization{_QUOTE}[:=][ \t]*{_QUOTE}\[?(?:Bearer|Basic) )[^\s\"'\\\[\]]+",
        r"(://[^\s/:@]+:)[^\s/]+(?=@)",
    )
]
_MENTIONS_A_SECRET = re.compile(rf"{_SECRET_NAME}|Authorization|://", re.IGNORECASE)
_IS_SECRET_NAME = re.compile(rf"{_SECRET_NAME}\Z", re.IGNORECASE)


def printable(text: str) -> str:
    """The text without anything that could drive a terminal."""
    return _CONTROL_CHARACTER.sub("?", _ESCAPE_SEQUENCE.sub("", text.replace("\r\n", "\n")))


def redact_text(text: str) -> str:
    """The text, printable and without credentials. Colours go first, as they could part a name from its value."""
    text = _BY_SHAPE.sub(REDACTED, printable(text))
    for pattern in _BY_NAME if _MENTIONS_A_SECRET.search(text) else ():
        text = pattern.sub(lambda found: found[1] + REDACTED, text)
    return text


def redact(value: Any) -> Any:
    """A copy of JSON-like data without credentials."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list | tuple):
        return [
            _redact_word(each, earlier) if isinstance(each, str) else redact(each)
            for earlier, each in itertools.pairwise([None, *value])
        ]
    if isinstance(value, dict):
        # An environment variable has its name in `name`.
        return {
            key: REDACTED
            if isinstance(each, str) and _IS_SECRET_NAME.search(str(value.get("name")) if key == "value" else key)
            else redact(each)
            for key, each in value.items()
        }
    return value


def redact_object(item: dict[str, Any]) -> dict[str, Any]:
    """Annotations go with a Secret's data, and kubectl's goes everywhere: they repeat what the object holds."""
    metadata = {key: value for key, value in item["metadata"].items() if key != "managedFields"}
    if item["kind"] == "Secret":
        metadata.pop("annotations", None)
        item = item | {"data": dict.fromkeys(item.get("data") or (), REDACTED)}
    elif annotations := metadata.get("annotations"):
        metadata["annotations"] = {key: text for key, text in annotations.items() if "last-applied" not in key}
    redacted: dict[str, Any] = redact(item | {"metadata": metadata})
    return redacted


def _redact_word(word: str, earlier: object) -> str:
    """In a list of arguments a value is whole, whatever spaces and quotes it has."""
    name, equals, _ = word.partition("=")
    if equals and _IS_SECRET_NAME.search(name):
        return f"{redact_text(name)}={REDACTED}"
    follows_flag = isinstance(earlier, str) and earlier.startswith("-") and "=" not in earlier
    if follows_flag and _IS_SECRET_NAME.search(str(earlier)) and not word.startswith("--"):
        return REDACTED
    return redact_text(word)
