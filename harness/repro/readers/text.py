"""From files to blocks of text: the parts of a Markdown file, or any other file as a whole."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from ...model import documents
from ...model.errors import InputError
from ...model.folders import CLUSTERS
from ..format import MAX_BYTES, MAX_VALUES
from ..notes import Notes
from . import hcl, prose, shell

STANDARD_INPUT = "-"
MAX_TEXT_BYTES = 16 * 2**20
"""For Markdown, logs and command lines, which are read far more slowly than a dump."""

_FENCE = re.compile(r"^(?: {0,3}|(?:> ?){1,9})(?:```|~~~)", re.MULTILINE)
_PROMPT = re.compile(r"^ *(?:[$%❯➜] +(?:kubectl|k|kops|eksctl|helm get|cat|curl) |kubectl get ).*", re.MULTILINE)  # noqa: RUF001
_HOST_PROMPT = re.compile(
    r"^(?:\[[\w.-]{1,40}@[^\]\n]{1,200}\] ?[#$]|[\w.-]{1,40}@[\w.-]{1,99}:\S{0,200} ?[#$]|"
    r"[$%❯➜](?= +(?:kubectl|k) )) *",  # noqa: RUF001
    re.MULTILINE,
)
_ELISION = re.compile(r"^ *(?:\.\.\.+|…|[\[(<]\.\.\.[\])>]) *$", re.MULTILINE)
_CONTENT = re.compile(r"^( *)(?!#|---|%)\S", re.MULTILINE)
# A first line of several words, and a key of YAML somewhere after it.
_OPENING_WORDS = re.compile(r"\s*(?:#.*\n\s*){0,50}[A-Z*][^\s:={]*(?: [^\s:={]+){2}(?!.*--).*\n")
_LATER_KEY = re.compile(r"^[ >]*(?:- )?[a-z]\w+:(?:\s|$)", re.MULTILINE)
_SHORT_FIRST_LINE = re.compile(r"\n{0,9} {0,40}[a-zA-Z]\w{0,60}: +[\w\"'][^\n]{0,200}\n( +)[a-zA-Z]\w{0,60}:\s")
_TEMPLATE_ACTION = re.compile(r"(?:^ *|: +|- )\{\{", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Block:
    """Text that is read as one."""

    text: str
    file: str
    first_line: int = 1
    is_fenced: bool = False
    is_loose: bool = False
    """Whether it only looks as if it should have had a fence."""
    is_prose: bool = False
    is_script: bool = False
    """Whether commands have been taken out of it."""

    @property
    def origin(self) -> str:
        return f"{self.file}, line {self.first_line}" if self.is_fenced else self.file


def blocks(name: str) -> Iterator[Block]:
    """`name` is a path, the name of a shipped shape, or `-`."""
    file = "standard input" if name == STANDARD_INPUT else name
    yield from split(_decode(_read(name, file), file), file)


def split(text: str, file: str) -> Iterator[Block]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    text = _COLOUR.sub("", text) if "\x1b" in text else text
    is_markdown = file.lower().endswith(".md") or (("```" in text or "~~~" in text) and _FENCE.search(text))
    if not (is_markdown or (_OPENING_WORDS.match(text, 0, 10_000) and _LATER_KEY.search(text))):
        yield from _parts(Block(text, file))
        return
    require_small(text, file)
    yield from sorted(_markdown_blocks(text, file), key=lambda block: block.first_line)


def _markdown_blocks(text: str, file: str) -> Iterator[Block]:
    lines = text.split("\n")
    # Without HTML, so that a fence is found even if it follows <details> with no blank line.
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if token.type == "fence" and token.map:
            start, end = token.map
            lines[start:end] = ["."] * (end - start)  # A dot ends whatever came before the fence.
            # People start to paste on the line of the fence, where Markdown expects the name of a language.
            first = [token.info] if re.search(r"[:=]\s*(\s\S.*)?$|--[a-z]|\{\s*$", token.info) else []
            if (content := "\n".join([*first, token.content])).strip():
                yield from _parts(Block(content, file, start + 2 - len(first), is_fenced=True))
    lines = prose.without_markup("\n".join(lines)).split("\n")
    for run in list(prose.runs(lines)):
        content = "\n".join(lines[run.start : run.stop]).strip("`").replace("\\*", "*") + "\n"
        yield Block(content, file, run.start + 1, is_fenced=True, is_loose=True)
        lines[run.start : run.stop] = [""] * len(run)
    if (rest := "\n".join(lines)).strip(". \n"):
        yield Block(rest, file, is_prose=True)


def _parts(block: Block) -> Iterator[Block]:
    """In a copy of a terminal, each command is a block with what it has printed."""
    if len(block.text) > MAX_TEXT_BYTES or not _HOST_PROMPT.search(block.text):
        yield from _with_here_documents(block)
        return
    line = block.first_line
    for part in re.split(r"(?m)^(?=\$ )", _HOST_PROMPT.sub("$ ", block.text)):
        if part.strip():
            yield from _with_here_documents(Block(part, block.file, line, is_fenced=True))
        line += part.count("\n")


def _with_here_documents(block: Block) -> Iterator[Block]:
    """What a script pipes into a command is a block of its own."""
    may_have = "<<" in block.text and len(block.text) <= MAX_TEXT_BYTES and not hcl.START.search(block.text)
    lines = block.text.split("\n") if may_have else []
    for run in shell.here_documents(block.text) if may_have else ():
        content = "\n".join(lines[run.start : run.stop]) + "\n"
        yield Block(content, block.file, block.first_line + run.start, is_fenced=True)
        lines[run.start - 1 : run.stop + 1] = [""] * (len(run) + 2)
    yield dataclasses.replace(block, text="\n".join(lines)) if may_have else block


def require_small(text: str, origin: str) -> None:
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"{origin}: larger than the limit of {MAX_TEXT_BYTES // 2**20} MiB for Markdown and logs")


def parse(block: Block, notes: Notes) -> list[Any]:
    """The block's YAML or JSON documents, with numbers as text."""
    # Nobody has edited more than that by hand.
    text = tidy(block.text) if len(block.text) <= MAX_TEXT_BYTES else block.text
    if re.match(r'\s*"\w+": *[\[{] *\n', text):
        text = _as_json_object(text)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return list(_json_documents(text, block))
    try:
        return _yaml_documents(text, block, notes)
    except InputError:
        if action := _TEMPLATE_ACTION.search(text):
            line = block.first_line + text.count("\n", 0, action.start())
            advice = "give what `helm template` or the like makes of it"
            raise InputError(f"{block.file}, line {line}: this template has not been rendered; {advice}") from None
        raise


def _yaml_documents(text: str, block: Block, notes: Notes) -> list[Any]:
    """kubectl and Helm take the later value of a key that is given twice. Our own formats, with a `version`, do not."""
    repeats: list[str] | None = None if text.startswith("version:") or "\nversion:" in text else []
    found = documents.parse(text, block.file, first_line=block.first_line, max_values=MAX_VALUES, repeats=repeats)
    if repeats and {"kind", "metadata"} & {*repeats} and (parted := _parted(text)) != text:
        notes.guess("Objects with no line of --- between them are read one by one", block.origin)
        return _yaml_documents(parted, block, notes)
    if repeats and "kind" in repeats:
        raise InputError(f"{block.origin}: the key `kind` is given twice; add a line of --- between two objects")
    if repeats:
        notes.guess("Given twice, and the later one counts", *(f"`{key[:63]}` in {block.origin}" for key in repeats))
    return found


def _parted(text: str) -> str:
    """With a line of --- wherever a key that opens an object comes again."""
    lines, seen = [], set[str]()
    for line in text.split("\n"):
        key = line.partition(":")[0]
        is_next = key in seen
        seen = set() if is_next or line.startswith("---") else seen
        seen |= {key} & {"apiVersion", "kind"}
        lines.append(f"---\n{line}" if is_next else line)
    return "\n".join(lines)


def tidy(text: str) -> str:
    """Without the prompts, elisions and indentation that come of pasting."""
    return _dedent(_ELISION.sub(lambda line: "---" if line[0] == "..." and _ends(line) else "", _PROMPT.sub("", text)))


def _ends(dots: re.Match[str]) -> bool:
    """Whether these dots end a YAML document, rather than stand for lines that the reporter left out."""
    return dots.string.startswith("\napiVersion", dots.end())


def _dedent(text: str) -> str:
    """Comments and `---` are often not indented with the rest, and a selection often starts inside the first line."""
    if short := _SHORT_FIRST_LINE.match(text):
        text = short[1] + text.lstrip()
    first = _CONTENT.search(text)
    if not (first and first[1]):
        return text
    return (
        re.sub(rf"(?m)^ {{1,{min(map(len, _CONTENT.findall(text)))}}}", "", text)
        if all(_CONTENT.findall(text))
        else text
    )


def _as_json_object(members: str) -> str:
    """Members that were cut out of a JSON object, with the brackets that they lost."""
    closers = ["}"]
    for bracket in re.findall(r'"(?:[^"\\\n]|\\.)*"?|([][{}])', members):
        if bracket in ("[", "{"):
            closers.append("]" if bracket == "[" else "}")
        elif bracket and closers:
            closers.pop()
    return "{" + members.rstrip(", \n") + "".join(reversed(closers))


def _json_documents(text: str, block: Block) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(parse_int=str, parse_float=str), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise InputError(f"{block.file}, line {error.lineno + block.first_line - 1}: {error.msg}") from None
        except RecursionError:
            raise InputError(f"{block.origin}: nested too deeply") from None
        yield document


def _read(name: str, file: str) -> bytes:
    shipped = {path.stem: path for path in CLUSTERS.glob("*.yaml")}
    too_large = InputError(f"{file}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        if name == STANDARD_INPUT:
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            path = shipped[name] if name in shipped and not Path(name).is_file() else Path(name)
            if path.stat().st_size > MAX_BYTES:
                raise too_large
            with path.open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"{file}: no such file, and not a shipped shape ({', '.join(sorted(shipped))})") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def _decode(data: bytes, file: str) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: not UTF-8 or UTF-16 text") from None
