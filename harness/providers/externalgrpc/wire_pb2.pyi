from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Nothing(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GroupQuery(_message.Message):
    __slots__ = ("group",)
    GROUP_FIELD_NUMBER: _ClassVar[int]
    group: str
    def __init__(self, group: _Optional[str] = ...) -> None: ...

class Group(_message.Message):
    __slots__ = ("name", "min", "max", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    min: int
    max: int
    description: str
    def __init__(self, name: _Optional[str] = ..., min: _Optional[int] = ..., max: _Optional[int] = ..., description: _Optional[str] = ...) -> None: ...

class Groups(_message.Message):
    __slots__ = ("groups",)
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    groups: _containers.RepeatedCompositeFieldContainer[Group]
    def __init__(self, groups: _Optional[_Iterable[_Union[Group, _Mapping]]] = ...) -> None: ...

class NodeReference(_message.Message):
    __slots__ = ("provider_id",)
    PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
    provider_id: str
    def __init__(self, provider_id: _Optional[str] = ...) -> None: ...

class NodeQuery(_message.Message):
    __slots__ = ("node",)
    NODE_FIELD_NUMBER: _ClassVar[int]
    node: NodeReference
    def __init__(self, node: _Optional[_Union[NodeReference, _Mapping]] = ...) -> None: ...

class Membership(_message.Message):
    __slots__ = ("group",)
    GROUP_FIELD_NUMBER: _ClassVar[int]
    group: Group
    def __init__(self, group: _Optional[_Union[Group, _Mapping]] = ...) -> None: ...

class Target(_message.Message):
    __slots__ = ("size",)
    SIZE_FIELD_NUMBER: _ClassVar[int]
    size: int
    def __init__(self, size: _Optional[int] = ...) -> None: ...

class Resize(_message.Message):
    __slots__ = ("change", "group")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    change: int
    group: str
    def __init__(self, change: _Optional[int] = ..., group: _Optional[str] = ...) -> None: ...

class Deletion(_message.Message):
    __slots__ = ("nodes", "group")
    NODES_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[NodeReference]
    group: str
    def __init__(self, nodes: _Optional[_Iterable[_Union[NodeReference, _Mapping]]] = ..., group: _Optional[str] = ...) -> None: ...

class Text(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class Timestamp(_message.Message):
    __slots__ = ("seconds",)
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    seconds: int
    def __init__(self, seconds: _Optional[int] = ...) -> None: ...

class NodePriceQuery(_message.Message):
    __slots__ = ("node", "start", "end")
    NODE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    node: NodeReference
    start: Timestamp
    end: Timestamp
    def __init__(self, node: _Optional[_Union[NodeReference, _Mapping]] = ..., start: _Optional[_Union[Timestamp, _Mapping]] = ..., end: _Optional[_Union[Timestamp, _Mapping]] = ...) -> None: ...

class PodPriceQuery(_message.Message):
    __slots__ = ("pod", "start", "end")
    POD_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    pod: bytes
    start: Timestamp
    end: Timestamp
    def __init__(self, pod: _Optional[bytes] = ..., start: _Optional[_Union[Timestamp, _Mapping]] = ..., end: _Optional[_Union[Timestamp, _Mapping]] = ...) -> None: ...

class Price(_message.Message):
    __slots__ = ("amount",)
    AMOUNT_FIELD_NUMBER: _ClassVar[int]
    amount: float
    def __init__(self, amount: _Optional[float] = ...) -> None: ...

class Instances(_message.Message):
    __slots__ = ("instances",)
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        UNKNOWN: _ClassVar[Instances.State]
        RUNNING: _ClassVar[Instances.State]
        CREATING: _ClassVar[Instances.State]
        DELETING: _ClassVar[Instances.State]
    UNKNOWN: Instances.State
    RUNNING: Instances.State
    CREATING: Instances.State
    DELETING: Instances.State
    class Failure(_message.Message):
        __slots__ = ("code", "explanation", "category")
        CODE_FIELD_NUMBER: _ClassVar[int]
        EXPLANATION_FIELD_NUMBER: _ClassVar[int]
        CATEGORY_FIELD_NUMBER: _ClassVar[int]
        code: str
        explanation: str
        category: int
        def __init__(self, code: _Optional[str] = ..., explanation: _Optional[str] = ..., category: _Optional[int] = ...) -> None: ...
    class Status(_message.Message):
        __slots__ = ("state", "failure")
        STATE_FIELD_NUMBER: _ClassVar[int]
        FAILURE_FIELD_NUMBER: _ClassVar[int]
        state: Instances.State
        failure: Instances.Failure
        def __init__(self, state: _Optional[_Union[Instances.State, str]] = ..., failure: _Optional[_Union[Instances.Failure, _Mapping]] = ...) -> None: ...
    class Instance(_message.Message):
        __slots__ = ("provider_id", "status")
        PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        provider_id: str
        status: Instances.Status
        def __init__(self, provider_id: _Optional[str] = ..., status: _Optional[_Union[Instances.Status, _Mapping]] = ...) -> None: ...
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    instances: _containers.RepeatedCompositeFieldContainer[Instances.Instance]
    def __init__(self, instances: _Optional[_Iterable[_Union[Instances.Instance, _Mapping]]] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ("threshold", "gpu_threshold", "legacy_unneeded_time", "legacy_unready_time", "legacy_provision_time", "zero_or_max", "ignore_daemon_sets", "unneeded_time", "unready_time", "provision_time")
    class Nanoseconds(_message.Message):
        __slots__ = ("count",)
        COUNT_FIELD_NUMBER: _ClassVar[int]
        count: int
        def __init__(self, count: _Optional[int] = ...) -> None: ...
    class Span(_message.Message):
        __slots__ = ("seconds", "nanoseconds")
        SECONDS_FIELD_NUMBER: _ClassVar[int]
        NANOSECONDS_FIELD_NUMBER: _ClassVar[int]
        seconds: int
        nanoseconds: int
        def __init__(self, seconds: _Optional[int] = ..., nanoseconds: _Optional[int] = ...) -> None: ...
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    GPU_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    LEGACY_UNNEEDED_TIME_FIELD_NUMBER: _ClassVar[int]
    LEGACY_UNREADY_TIME_FIELD_NUMBER: _ClassVar[int]
    LEGACY_PROVISION_TIME_FIELD_NUMBER: _ClassVar[int]
    ZERO_OR_MAX_FIELD_NUMBER: _ClassVar[int]
    IGNORE_DAEMON_SETS_FIELD_NUMBER: _ClassVar[int]
    UNNEEDED_TIME_FIELD_NUMBER: _ClassVar[int]
    UNREADY_TIME_FIELD_NUMBER: _ClassVar[int]
    PROVISION_TIME_FIELD_NUMBER: _ClassVar[int]
    threshold: float
    gpu_threshold: float
    legacy_unneeded_time: Options.Nanoseconds
    legacy_unready_time: Options.Nanoseconds
    legacy_provision_time: Options.Nanoseconds
    zero_or_max: bool
    ignore_daemon_sets: bool
    unneeded_time: Options.Span
    unready_time: Options.Span
    provision_time: Options.Span
    def __init__(self, threshold: _Optional[float] = ..., gpu_threshold: _Optional[float] = ..., legacy_unneeded_time: _Optional[_Union[Options.Nanoseconds, _Mapping]] = ..., legacy_unready_time: _Optional[_Union[Options.Nanoseconds, _Mapping]] = ..., legacy_provision_time: _Optional[_Union[Options.Nanoseconds, _Mapping]] = ..., zero_or_max: _Optional[bool] = ..., ignore_daemon_sets: _Optional[bool] = ..., unneeded_time: _Optional[_Union[Options.Span, _Mapping]] = ..., unready_time: _Optional[_Union[Options.Span, _Mapping]] = ..., provision_time: _Optional[_Union[Options.Span, _Mapping]] = ...) -> None: ...

class OptionsQuery(_message.Message):
    __slots__ = ("group", "defaults")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    group: str
    defaults: Options
    def __init__(self, group: _Optional[str] = ..., defaults: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class OptionsAnswer(_message.Message):
    __slots__ = ("options",)
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    options: Options
    def __init__(self, options: _Optional[_Union[Options, _Mapping]] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("metadata", "spec", "status")
    class Metadata(_message.Message):
        __slots__ = ("name", "labels")
        class LabelsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        NAME_FIELD_NUMBER: _ClassVar[int]
        LABELS_FIELD_NUMBER: _ClassVar[int]
        name: str
        labels: _containers.ScalarMap[str, str]
        def __init__(self, name: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ...) -> None: ...
    class Taint(_message.Message):
        __slots__ = ("key", "value", "effect")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        EFFECT_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        effect: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ..., effect: _Optional[str] = ...) -> None: ...
    class Spec(_message.Message):
        __slots__ = ("provider_id", "taints")
        PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
        TAINTS_FIELD_NUMBER: _ClassVar[int]
        provider_id: str
        taints: _containers.RepeatedCompositeFieldContainer[Node.Taint]
        def __init__(self, provider_id: _Optional[str] = ..., taints: _Optional[_Iterable[_Union[Node.Taint, _Mapping]]] = ...) -> None: ...
    class Condition(_message.Message):
        __slots__ = ("type", "status")
        TYPE_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        type: str
        status: str
        def __init__(self, type: _Optional[str] = ..., status: _Optional[str] = ...) -> None: ...
    class Status(_message.Message):
        __slots__ = ("capacity", "allocatable", "conditions")
        class CapacityEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: Text
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Text, _Mapping]] = ...) -> None: ...
        class AllocatableEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: Text
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Text, _Mapping]] = ...) -> None: ...
        CAPACITY_FIELD_NUMBER: _ClassVar[int]
        ALLOCATABLE_FIELD_NUMBER: _ClassVar[int]
        CONDITIONS_FIELD_NUMBER: _ClassVar[int]
        capacity: _containers.MessageMap[str, Text]
        allocatable: _containers.MessageMap[str, Text]
        conditions: _containers.RepeatedCompositeFieldContainer[Node.Condition]
        def __init__(self, capacity: _Optional[_Mapping[str, Text]] = ..., allocatable: _Optional[_Mapping[str, Text]] = ..., conditions: _Optional[_Iterable[_Union[Node.Condition, _Mapping]]] = ...) -> None: ...
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    metadata: Node.Metadata
    spec: Node.Spec
    status: Node.Status
    def __init__(self, metadata: _Optional[_Union[Node.Metadata, _Mapping]] = ..., spec: _Optional[_Union[Node.Spec, _Mapping]] = ..., status: _Optional[_Union[Node.Status, _Mapping]] = ...) -> None: ...

class Template(_message.Message):
    __slots__ = ("legacy_node", "node")
    LEGACY_NODE_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    legacy_node: Node
    node: Node
    def __init__(self, legacy_node: _Optional[_Union[Node, _Mapping]] = ..., node: _Optional[_Union[Node, _Mapping]] = ...) -> None: ...
