"""AWS's Query protocol: a form with dotted names goes in, and XML comes out. EC2 speaks a dialect of it."""

import itertools
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypeVar
from urllib.parse import parse_qsl
from xml.etree.ElementTree import Element, SubElement, tostring

from .account import AwsError

T = TypeVar("T")
Answer = Mapping[str, object]

_EC2_VERSION = "2016-11-15"


class Query:
    """One request. A parameter that is missing or malformed raises AwsError."""

    def __init__(self, form: bytes) -> None:
        self._fields = dict(parse_qsl(form.decode(errors="replace"), keep_blank_values=True))
        self.action = self._fields.get("Action", "")
        self.is_for_ec2 = self._fields.get("Version") == _EC2_VERSION

    def text(self, name: str, default: str | None = None) -> str:
        if (value := self._fields.get(name, default)) is None:
            raise AwsError("MissingParameter", f"The request must have {name}.")
        return value

    def number(self, name: str, default: int | None = None) -> int:
        text = self.text(name, None if default is None else str(default))
        if not (text.isascii() and text.isdecimal() and len(text) < 11):
            raise AwsError("ValidationError", f"{name} must be a whole number that is not negative.")
        return int(text)

    def items(self, name: str) -> list[str]:
        return [self._fields[key] for key in self._members(name, "")]

    def filters(self, name: str = "Filters") -> list[tuple[str, list[str]]]:
        """Each filter's name with its values."""
        return [(self.text(f"{key}.Name"), self.items(f"{key}.Values")) for key in self._members(name, ".Name")]

    def page(self, records: Sequence[T], most: int) -> tuple[Sequence[T], str | None]:
        """The records that this request gets, and the token for the rest."""
        asked = self.number("MaxResults" if self.is_for_ec2 else "MaxRecords", most)
        start = self.number("NextToken", 0)
        end = start + max(min(asked, most), 1)
        return records[start:end], str(end) if end < len(records) else None

    def reply(self, answer: Answer) -> bytes:
        body = answer if self.is_for_ec2 else {f"{self.action}Result": answer}
        return self._document(f"{self.action}Response", body)

    def refusal(self, error: AwsError) -> bytes:
        details = {"Error": {"Type": "Sender", "Code": error.code, "Message": str(error)}}
        return self._document(*(("Response", {"Errors": details}) if self.is_for_ec2 else ("ErrorResponse", details)))

    def _members(self, name: str, telltale: str) -> list[str]:
        keys = (f"{name}.{index}" if self.is_for_ec2 else f"{name}.member.{index}" for index in itertools.count(1))
        return list(itertools.takewhile(lambda key: key + telltale in self._fields, keys))

    def _document(self, name: str, body: Answer) -> bytes:
        self._fill(root := Element(name), body)
        return bytes(tostring(root, encoding="utf-8"))

    def _fill(self, element: Element, value: object) -> None:
        if isinstance(value, Mapping):
            for name, part in value.items():
                if part is not None:
                    self._fill(SubElement(element, name), part)
        elif isinstance(value, list):
            for part in value:
                self._fill(SubElement(element, "item" if self.is_for_ec2 else "member"), part)
        elif isinstance(value, datetime):
            element.text = value.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        else:
            element.text = str(value).lower() if isinstance(value, bool) else str(value)
