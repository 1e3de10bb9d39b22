"""Moves the clock of a running, unmodified program. It needs Linux on x86-64, but no root.

Go and glibc ask for the time through a pointer to `clock_gettime` in the vDSO, a library that the kernel maps into
each process. We write a stub into the unused end of the child's private copy of that library, and point them at the
stub, which calls the real function and adds an offset. No instruction that a thread could be running is overwritten.

A Go program's monotonic clock is moved. Any other program's boot-time clock is, because libc hands the kernel absolute
deadlines on the monotonic one, and would then sleep for too long. The wall clock is never moved, so certificates and
tokens stay valid.
"""

import contextlib
import ctypes
import functools
import os
import platform
import signal
import struct
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import threads
from .patience import Patience

_GO_MARK = b"\xff Go buildinf:"
_ROOM = 80  # Bytes at the end of the vDSO: the offset, and then the stub.
_NANOSECONDS = 10**9
_STOP_POLL, _STOP_PATIENCE = 0.0002, 20.0  # Seconds.
_GO_POINTERS: dict[tuple[int, int, int], list[int]] = {}
"""Their places in the data of each program file. Searching upstream's data takes a tenth of a second."""


class UnmovableError(Exception):
    """The message says why this program's clock cannot be moved here."""


class _Mapping(NamedTuple):
    start: int
    end: int
    permissions: str
    path: str


def check_platform() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise UnmovableError(f"that needs Linux on x86-64, and this is {sys.platform} on {platform.machine()}")


class ClockOffset:
    """The clock offset of a program and its descendants, so that it reaches a subject behind a wrapper script."""

    def __init__(self, pid: int) -> None:
        check_platform()
        self._processes: list[_Patched] = []
        self._nanoseconds = 0
        causes = []
        for each in threads.family(pid):
            try:
                self._processes.append(_Patched(each))
            except UnmovableError as error:
                causes.append(str(error))
            except (FileNotFoundError, ProcessLookupError):
                continue  # A wrapper's helper has ended meanwhile.
            except OSError as error:
                causes.append(f"the kernel does not let us write to its memory ({error.strerror})")
        if not self._processes:
            raise UnmovableError(causes[-1] if causes else "it is not running")

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in self._processes]

    @property
    def is_go(self) -> bool:
        return any(process.is_go for process in self._processes)

    @property
    def was_read(self) -> bool:
        """Whether the program has been given a time through the stub, which proves that the moves reach it."""
        return any(process.was_read for process in self._processes)

    def move(self, seconds: float) -> None:
        """Stopping makes the write atomic. It also ends Go's sleep, so that the timers that are due fire at once."""
        self._nanoseconds += round(seconds * _NANOSECONDS)
        with _stopped(self.pids):
            for process in self._processes:
                # One that has ended needs no clock, and the case hears of its end elsewhere.
                with contextlib.suppress(OSError):
                    process.set_offset(self._nanoseconds)

    def close(self) -> None:
        for process in self._processes:
            process.close()


class _Patched:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._memory = os.open(f"/proc/{pid}/mem", os.O_RDWR)
        try:
            self._install()
        except BaseException:
            self.close()
            raise

    @property
    def was_read(self) -> bool:
        with contextlib.suppress(OSError):
            return any(os.pread(self._memory, 8, self._receipt))
        return False

    def set_offset(self, nanoseconds: int) -> None:
        os.pwrite(self._memory, struct.pack("<q", nanoseconds), self._offset)

    def close(self) -> None:
        os.close(self._memory)

    def _install(self) -> None:
        mappings = _mappings(self.pid)
        vdso, stack = (_named(mappings, name) for name in ("[vdso]", "[stack]"))
        # The kernel leaves the top word of the first stack unused. The stub notes its last reading there.
        self._offset, self._receipt = vdso.end - _ROOM, stack.end - 8
        if any(os.pread(self._memory, _ROOM, self._offset)) or self.was_read:
            raise UnmovableError("this kernel's vDSO has no room for a stub")
        real, stub = vdso.start + _clock_gettime_in_vdso(), self._offset + 8
        self.is_go, pointers = self._pointers_to(real, mappings)
        if not pointers:
            raise UnmovableError("it does not read the time through the vDSO, as Go and glibc 2.31 or later do")
        clock = time.CLOCK_MONOTONIC if self.is_go else time.CLOCK_BOOTTIME
        os.pwrite(self._memory, _stub(stub, real, clock, self._offset, self._receipt), stub)
        with _stopped([self.pid]):
            for pointer in pointers:
                os.pwrite(self._memory, struct.pack("<Q", stub), pointer)

    def _pointers_to(self, real: int, mappings: Sequence[_Mapping]) -> tuple[bool, list[int]]:
        """Whether the program is in Go, and where it keeps the function's address."""
        link = Path(f"/proc/{self.pid}/exe")
        data, file = _data_of(mappings, str(link.readlink())), link.stat()
        base, build = data[0].start if data else 0, (file.st_dev, file.st_ino, file.st_ctime_ns)
        known = [base + offset for offset in _GO_POINTERS.get(build, ())]
        if known and all(os.pread(self._memory, 8, each) == struct.pack("<Q", real) for each in known):
            return True, known
        program = self._contents(data)
        if any(_GO_MARK in contents for contents in program.values()):
            _GO_POINTERS[build] = [each - base for each in _places(real, program)]
            return True, [base + offset for offset in _GO_POINTERS[build]]
        loader = [each for each in mappings if "/ld-" in each.path and "x" not in each.permissions]
        return False, list(_places(real, program | self._contents(loader)))

    def _contents(self, mappings: Sequence[_Mapping]) -> dict[int, bytes]:
        readable = (each for each in mappings if each.permissions.startswith("r"))
        return {each.start: os.pread(self._memory, each.end - each.start, each.start) for each in readable}


def _stub(address: int, real: int, clock: int, offset: int, receipt: int) -> bytes:
    """Machine code for `address`, called like `clock_gettime`: rdi has the clock, and rsi points to the result."""

    def relative(target: int, end_of_instruction: int) -> bytes:
        return struct.pack("<i", target - address - end_of_instruction)

    def load_offset(at: int) -> bytes:
        return b"\x48\x8b\x05" + relative(offset, at + 7)  # mov rax, [offset]

    add = (
        b"\x48\x03\x46\x08"  # add rax, [rsi+8]
        b"\x31\xd2"  # xor edx, edx
        b"\xb9\x00\xca\x9a\x3b"  # mov ecx, 1000000000
        b"\x48\xf7\xf1"  # div rcx
        b"\x48\x89\x56\x08"  # mov [rsi+8], rdx
        b"\x48\x03\x06"  # add rax, [rsi]
        b"\x48\x89\x06"  # mov [rsi], rax
        b"\x48\xa3" + struct.pack("<Q", receipt) + b"\x31\xc0"  # mov [receipt], rax; xor eax, eax
    )
    code = b"\x57\x56\x56"  # push rdi; push rsi; push rsi (the second keeps the stack aligned)
    code += b"\xe8" + relative(real, len(code) + 5)  # call real
    code += b"\x5e\x5e\x5f"  # pop rsi; pop rsi; pop rdi
    code += b"\x83\xff" + bytes([clock])  # cmp edi, clock
    code += b"\x75" + bytes([len(load_offset(0) + add)])  # jne to the ret
    return code + load_offset(len(code)) + add + b"\xc3"  # ret


@functools.cache
def _clock_gettime_in_vdso() -> int:
    """The kernel gives every process the same library, so we look the function up in our own."""
    try:
        function = ctypes.CDLL("linux-vdso.so.1")["__vdso_clock_gettime"]
    except (OSError, AttributeError):
        raise UnmovableError("this kernel has no clock_gettime in its vDSO") from None
    return (ctypes.cast(function, ctypes.c_void_p).value or 0) - _named(_mappings(os.getpid()), "[vdso]").start


def _mappings(pid: int) -> list[_Mapping]:
    found = []
    for line in Path(f"/proc/{pid}/maps").read_text(errors="surrogateescape").splitlines():
        span, permissions, _, _, _, *path = line.split(maxsplit=5)
        start, end = (int(each, 16) for each in span.split("-"))
        found.append(_Mapping(start, end, permissions, "".join(path)))
    return found


def _named(mappings: Sequence[_Mapping], name: str) -> _Mapping:
    for mapping in mappings:
        if mapping.path == name:
            return mapping
    raise UnmovableError(f"it has no {name} mapping")


def _data_of(mappings: Sequence[_Mapping], program: str) -> list[_Mapping]:
    """The program's writable mappings, and the nameless one right after them, which has its zeroed variables."""
    data = [each for each in mappings if each.path == program and "w" in each.permissions]
    ends = {each.end for each in data}
    return [*data, *(each for each in mappings if each.start in ends and not each.path.startswith("/"))]


def _places(value: int, contents: dict[int, bytes]) -> Iterator[int]:
    """The aligned addresses that hold this value."""
    wanted = struct.pack("<Q", value)
    for start, data in contents.items():
        at = -1
        while (at := data.find(wanted, at + 1)) >= 0:
            if at % 8 == 0:
                yield start + at


@contextlib.contextmanager
def _stopped(pids: Sequence[int]) -> Iterator[None]:
    def send(number: signal.Signals) -> None:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    patience = Patience(_STOP_PATIENCE)
    try:
        send(signal.SIGSTOP)
        # Z and X are threads that have ended, and t is one that a debugger has stopped.
        while set(threads.states(pids).values()) - {threads.STOPPED, "Z", "X", "t"}:
            if patience.is_spent:
                raise UnmovableError("it does not stop on SIGSTOP")
            time.sleep(_STOP_POLL)
        yield
    finally:
        send(signal.SIGCONT)
