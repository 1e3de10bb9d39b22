from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Record(_message.Message):
    __slots__ = ("key", "mod_revision", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    MOD_REVISION_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    mod_revision: int
    value: bytes
    def __init__(self, key: _Optional[bytes] = ..., mod_revision: _Optional[int] = ..., value: _Optional[bytes] = ...) -> None: ...

class Header(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: int
    def __init__(self, revision: _Optional[int] = ...) -> None: ...

class Keys(_message.Message):
    __slots__ = ("first", "end", "serializable")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    SERIALIZABLE_FIELD_NUMBER: _ClassVar[int]
    first: bytes
    end: bytes
    serializable: bool
    def __init__(self, first: _Optional[bytes] = ..., end: _Optional[bytes] = ..., serializable: _Optional[bool] = ...) -> None: ...

class Found(_message.Message):
    __slots__ = ("header", "records")
    HEADER_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    header: Header
    records: _containers.RepeatedCompositeFieldContainer[Record]
    def __init__(self, header: _Optional[_Union[Header, _Mapping]] = ..., records: _Optional[_Iterable[_Union[Record, _Mapping]]] = ...) -> None: ...

class Put(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    value: bytes
    def __init__(self, key: _Optional[bytes] = ..., value: _Optional[bytes] = ...) -> None: ...

class Write(_message.Message):
    __slots__ = ("put", "delete")
    PUT_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    put: Put
    delete: Keys
    def __init__(self, put: _Optional[_Union[Put, _Mapping]] = ..., delete: _Optional[_Union[Keys, _Mapping]] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("target", "key", "mod_revision")
    class Target(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        VERSION: _ClassVar[Condition.Target]
        MOD_REVISION: _ClassVar[Condition.Target]
    VERSION: Condition.Target
    MOD_REVISION: Condition.Target
    TARGET_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    MOD_REVISION_FIELD_NUMBER: _ClassVar[int]
    target: Condition.Target
    key: bytes
    mod_revision: int
    def __init__(self, target: _Optional[_Union[Condition.Target, str]] = ..., key: _Optional[bytes] = ..., mod_revision: _Optional[int] = ...) -> None: ...

class Transaction(_message.Message):
    __slots__ = ("conditions", "writes")
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    conditions: _containers.RepeatedCompositeFieldContainer[Condition]
    writes: _containers.RepeatedCompositeFieldContainer[Write]
    def __init__(self, conditions: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., writes: _Optional[_Iterable[_Union[Write, _Mapping]]] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("succeeded",)
    SUCCEEDED_FIELD_NUMBER: _ClassVar[int]
    succeeded: bool
    def __init__(self, succeeded: _Optional[bool] = ...) -> None: ...

class Watch(_message.Message):
    __slots__ = ("start",)
    class Start(_message.Message):
        __slots__ = ("first", "end", "revision")
        FIRST_FIELD_NUMBER: _ClassVar[int]
        END_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        first: bytes
        end: bytes
        revision: int
        def __init__(self, first: _Optional[bytes] = ..., end: _Optional[bytes] = ..., revision: _Optional[int] = ...) -> None: ...
    START_FIELD_NUMBER: _ClassVar[int]
    start: Watch.Start
    def __init__(self, start: _Optional[_Union[Watch.Start, _Mapping]] = ...) -> None: ...

class Changes(_message.Message):
    __slots__ = ("canceled", "cancel_reason", "changes")
    class Change(_message.Message):
        __slots__ = ("record",)
        RECORD_FIELD_NUMBER: _ClassVar[int]
        record: Record
        def __init__(self, record: _Optional[_Union[Record, _Mapping]] = ...) -> None: ...
    CANCELED_FIELD_NUMBER: _ClassVar[int]
    CANCEL_REASON_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    canceled: bool
    cancel_reason: str
    changes: _containers.RepeatedCompositeFieldContainer[Changes.Change]
    def __init__(self, canceled: _Optional[bool] = ..., cancel_reason: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[Changes.Change, _Mapping]]] = ...) -> None: ...
