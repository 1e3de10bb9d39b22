"""Keeps credentials out of reports, which get published. Subjects may log anything, and cases may create anything."""

import re
from typing import Any

from ..kube.objects import Object

REDACTED = "[redacted]"

_SECRET_NAME = r"(?:token|secret|password|passwd|credentials?|(?:access|api|secret)[_-]?key|key-data)"
_BY_SHAPE = re.compile(
    r"eyJ[\w-]{8,}\.[\w-]+\.[\w-]+"  # A JSON web token, as ServiceAccounts have.
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w+/=\s\\]*(?:-----END [A-Z ]*-----)?"
    r"|LS0tLS1CRUdJTi[\w+/=]+"  # Any PEM block in base64, as kubeconfigs have.
)
_BY_NAME = re.compile(
    rf"""({_SECRET_NAME}(?:=|": ?(?="))|Authorization: (?:Bearer|Basic) |://[^\s/:@]+:(?=[^\s/@]+@))"""
    r"""(?:(")[^"\n]+|[^\s'"@]+)""",
    re.IGNORECASE,
)
_IS_SECRET_NAME = re.compile(rf"{_SECRET_NAME}\Z", re.IGNORECASE)


def redact_text(text: str) -> str:
    return _BY_NAME.sub(rf"\1\2{REDACTED}", _BY_SHAPE.sub(REDACTED, text))


def redact(value: Any) -> Any:
    """A copy of JSON-like data."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list | tuple):
        return [redact(each) for each in value]
    if isinstance(value, dict):
        # An environment variable has its name in `name`.
        return {
            key: REDACTED
            if isinstance(each, str) and _IS_SECRET_NAME.search(str(value.get("name")) if key == "value" else key)
            else redact(each)
            for key, each in value.items()
        }
    return value


def redact_object(item: Object) -> Object:
    """Annotations go with a Secret's data, and kubectl's goes everywhere: they repeat what the object holds."""
    metadata = {key: value for key, value in item["metadata"].items() if key != "managedFields"}
    if item["kind"] == "Secret":
        metadata.pop("annotations", None)
        item = item | {"data": dict.fromkeys(item.get("data") or (), REDACTED)}
    elif annotations := metadata.get("annotations"):
        metadata["annotations"] = {key: text for key, text in annotations.items() if "last-applied" not in key}
    redacted: Object = redact(item | {"metadata": metadata})
    return redacted
