"""Reads load over time: a CSV table as spreadsheets save it, or the answer to a Prometheus range query."""

import csv
import functools
import io
import itertools
import json
import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from ..model import files
from ..model.errors import InputError
from ..model.units import amount
from .notes import Notes
from .requests import RESOURCES

MAX_BYTES = 32 * 2**20
MAX_VALUES = 1_000_000
MEASURES = ("replicas", "cpu", "memory")

_COLUMNS = {
    **dict.fromkeys(("time", "timestamp", "seconds"), "time"),
    **dict.fromkeys(("workload", "deployment", "name"), "workload"),
    "namespace": "namespace",
    **{measure: measure for measure in MEASURES},
}
_NAMING_LABELS = ("workload", "deployment", "statefulset", "replicaset", "job_name", "horizontalpodautoscaler")
_LINES_BEFORE_HEADER = 20
# A spreadsheet that writes a Unix time with an exponent has rounded it, so that is refused.
_NUMBER = re.compile(r"\+?(\d{1,15}([.,]\d{0,20})?|[.,]\d{1,20})([eE]\+?0?[0-7])?", re.ASCII)
_COMMENT = re.compile(r"#(?![A-Z/0#]+[!?]?$)")  # #N/A and #REF! are a spreadsheet's errors.
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TIME_OF_DAY = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d))?", re.ASCII)
_FIRST_EPOCH_SECOND = 10**9


class Row(NamedTuple):
    """One value of one workload."""

    time: float
    clock: Literal["seconds", "dates", "times of day"]
    """Only seconds count from the replay's start. The others count from the first row."""
    workload: str
    measure: str
    value: int
    place: str


def read(given: str, notes: Notes) -> list[Row]:
    """`given` is a path, which may follow `replicas=`, `cpu=` or `memory=` to say what a query has measured."""
    measure, _, rest = given.partition("=")
    is_told = measure in MEASURES and bool(rest) and not Path(given).exists()
    path = Path(rest if is_told else given)
    text = _text_of(path)
    is_json = text.lstrip().startswith(("{", "["))
    if is_told and not is_json:
        raise InputError(f"{path}: `{measure}=` is for a query's JSON. A table names its columns itself")
    found = _of_query(text, path, measure if is_told else None) if is_json else _of_table(text, path, notes)
    rows = list(itertools.islice(found, MAX_VALUES + 1))
    if len(rows) > MAX_VALUES:
        raise InputError(f"{path}: more than the limit of {MAX_VALUES:,} values")
    if not rows:
        raise InputError(f"{path}: there are no values")
    return rows


def _text_of(path: Path) -> str:
    data = files.read_bytes(path, MAX_BYTES)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 or UTF-16 text. Save it as CSV UTF-8") from None


def _of_table(text: str, path: Path, notes: Notes) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    skipped, delimiter, header = _header(lines, path)
    columns = {_COLUMNS[name]: number for number, name in enumerate(header) if name in _COLUMNS}
    if len(columns) < sum(name in _COLUMNS for name in header):
        raise InputError(f"{path}, line {skipped}: two columns mean the same")
    if others := [name[:80] for name in header if name and name not in _COLUMNS]:
        notes.ignore(f"Other columns of {path}", *others)
    width = max(number for number, name in enumerate(header) if name) + 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells) or _COMMENT.match(cells[0]) or [cell.lower() for cell in cells] == header:
                continue
            if any(cells[width:]):
                raise ValueError(f"more values than columns. If one has a {delimiter!r} in it, put it in quotes")
            named = {name: cells[number] for name, number in columns.items() if number < len(cells)}
            yield from _of_line(named, f"{path}, line {skipped + reader.line_num}")
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: {error}") from None


def _header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """Its line's number, the delimiter that it uses, and its names. A title may come before it."""
    for number, line in enumerate(itertools.islice(lines, _LINES_BEFORE_HEADER), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000].replace("\0", "")], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if {"time", "workload"} <= (meant := set(map(_COLUMNS.get, header))) and meant & set(MEASURES):
                return number, delimiter, header
    raise InputError(f"{path}: no line at its top names the columns time, workload, and replicas, cpu or memory")


def _of_line(cells: dict[str, str], place: str) -> Iterator[Row]:
    time, clock = _moment(cells.get("time", ""))
    if not (name := cells.get("workload")):
        raise ValueError("the workload is missing")
    if not (values := {measure: text for measure in MEASURES if (text := cells.get(measure))}):
        raise ValueError("the value is missing")
    workload = f"{cells['namespace']}/{name}" if cells.get("namespace") else name
    for measure, text in values.items():
        _refuse_ambiguous(text)
        yield Row(time, clock, workload, measure, _value(measure, text), place)


@functools.lru_cache(1024)
def _moment(text: str) -> tuple[float, Literal["seconds", "dates", "times of day"]]:
    if _NUMBER.fullmatch(text):
        _refuse_ambiguous(text)
        number = float(text.replace(",", "."))
        return number, "dates" if number >= _FIRST_EPOCH_SECOND else "seconds"
    if parts := _TIME_OF_DAY.fullmatch(text):
        return int(parts[1]) * 3600 + int(parts[2]) * 60 + int(parts[3] or 0), "times of day"
    try:
        moment = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), "dates"
    except (ValueError, OverflowError):
        raise ValueError(
            f"the time {text[:80]!r} is neither seconds nor ISO 8601, such as 2026-05-01T12:00:00Z"
        ) from None


def _refuse_ambiguous(text: str) -> None:
    if _MAY_BE_THOUSANDS.fullmatch(text):
        raise ValueError(f"{text!r} could have decimals or thousands. Write it without the separator, or with a unit")


@functools.lru_cache(4096)
def _value(measure: str, text: str) -> int:
    number = text.replace(",", ".") if text.count(",") == 1 else text
    if measure != "replicas":
        return math.ceil(amount(number) / RESOURCES[measure])
    if not (_NUMBER.fullmatch(number) and float(number).is_integer()):
        raise ValueError(f"{text[:80]!r} is not a whole number of replicas")
    return int(float(number))


class _Series(msgspec.Struct):
    metric: dict[str, str]
    values: list[tuple[float, str]] | None = None


class _Result(msgspec.Struct):
    result: list[_Series]


class _Answer(msgspec.Struct):
    data: _Result | None = None
    result: list[_Series] = []
    error: str = ""


def _of_query(text: str, path: Path, measure: str | None) -> Iterator[Row]:
    try:
        answer = msgspec.json.decode(text, type=_Answer | list[_Series])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: not the answer to a Prometheus range query: {error}") from None
    if isinstance(answer, _Answer) and answer.error:
        raise InputError(f"{path}: the query failed: {answer.error[:200]}")
    for number, series in enumerate(answer if isinstance(answer, list) else (answer.data or answer).result, 1):
        try:
            yield from _of_series(series, measure, f"{path}, series {number}")
        except ValueError as error:
            raise InputError(f"{path}, series {number}: {error}") from None


def _of_series(series: _Series, told: str | None, place: str) -> Iterator[Row]:
    labels = series.metric
    if series.values is None:
        raise ValueError("it is of one instant. Ask /api/v1/query_range")
    if not (name := next(filter(None, map(labels.get, _NAMING_LABELS)), None)):
        raise ValueError(f"it has none of the labels that name a workload: {', '.join(_NAMING_LABELS)}")
    # Where kube-state-metrics is scraped without honor_labels, `namespace` is its own.
    namespace = labels.get("exported_namespace") or labels.get("namespace")
    metric = labels.get("__name__", "")
    if not told and (usage := [each for each in MEASURES[1:] if each in metric]):
        raise ValueError(f"{metric[:80]} does not count replicas. If it is usage, give the file as {usage[0]}=FILE")
    measure = told or "replicas"
    for time, text in series.values:
        if text != "NaN":
            try:
                value = _value(measure, text)
            except ValueError as error:
                raise ValueError(
                    f"{error}{'' if told else '. For usage, give the file as cpu=FILE or memory=FILE'}"
                ) from None
            yield Row(time, "dates", f"{namespace}/{name}" if namespace else name, measure, value, place)
