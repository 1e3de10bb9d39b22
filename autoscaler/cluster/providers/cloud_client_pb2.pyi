from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Text(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class Groups(_message.Message):
    __slots__ = ("groups",)
    class Group(_message.Message):
        __slots__ = ("id", "min_size", "max_size")
        ID_FIELD_NUMBER: _ClassVar[int]
        MIN_SIZE_FIELD_NUMBER: _ClassVar[int]
        MAX_SIZE_FIELD_NUMBER: _ClassVar[int]
        id: str
        min_size: int
        max_size: int
        def __init__(self, id: _Optional[str] = ..., min_size: _Optional[int] = ..., max_size: _Optional[int] = ...) -> None: ...
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    groups: _containers.RepeatedCompositeFieldContainer[Groups.Group]
    def __init__(self, groups: _Optional[_Iterable[_Union[Groups.Group, _Mapping]]] = ...) -> None: ...

class TargetSize(_message.Message):
    __slots__ = ("size",)
    SIZE_FIELD_NUMBER: _ClassVar[int]
    size: int
    def __init__(self, size: _Optional[int] = ...) -> None: ...

class Resize(_message.Message):
    __slots__ = ("delta", "group")
    DELTA_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    delta: int
    group: str
    def __init__(self, delta: _Optional[int] = ..., group: _Optional[str] = ...) -> None: ...

class NodeReference(_message.Message):
    __slots__ = ("provider_id", "name", "labels", "annotations")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class AnnotationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    provider_id: str
    name: str
    labels: _containers.ScalarMap[str, str]
    annotations: _containers.ScalarMap[str, str]
    def __init__(self, provider_id: _Optional[str] = ..., name: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., annotations: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Deletion(_message.Message):
    __slots__ = ("nodes", "group")
    NODES_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[NodeReference]
    group: str
    def __init__(self, nodes: _Optional[_Iterable[_Union[NodeReference, _Mapping]]] = ..., group: _Optional[str] = ...) -> None: ...

class Instances(_message.Message):
    __slots__ = ("instances",)
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        UNSPECIFIED: _ClassVar[Instances.State]
        RUNNING: _ClassVar[Instances.State]
        CREATING: _ClassVar[Instances.State]
        DELETING: _ClassVar[Instances.State]
    UNSPECIFIED: Instances.State
    RUNNING: Instances.State
    CREATING: Instances.State
    DELETING: Instances.State
    class Error(_message.Message):
        __slots__ = ("code", "message", "error_class")
        CODE_FIELD_NUMBER: _ClassVar[int]
        MESSAGE_FIELD_NUMBER: _ClassVar[int]
        ERROR_CLASS_FIELD_NUMBER: _ClassVar[int]
        code: str
        message: str
        error_class: int
        def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., error_class: _Optional[int] = ...) -> None: ...
    class Status(_message.Message):
        __slots__ = ("state", "error")
        STATE_FIELD_NUMBER: _ClassVar[int]
        ERROR_FIELD_NUMBER: _ClassVar[int]
        state: Instances.State
        error: Instances.Error
        def __init__(self, state: _Optional[_Union[Instances.State, str]] = ..., error: _Optional[_Union[Instances.Error, _Mapping]] = ...) -> None: ...
    class Instance(_message.Message):
        __slots__ = ("id", "status")
        ID_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        id: str
        status: Instances.Status
        def __init__(self, id: _Optional[str] = ..., status: _Optional[_Union[Instances.Status, _Mapping]] = ...) -> None: ...
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    instances: _containers.RepeatedCompositeFieldContainer[Instances.Instance]
    def __init__(self, instances: _Optional[_Iterable[_Union[Instances.Instance, _Mapping]]] = ...) -> None: ...

class Time(_message.Message):
    __slots__ = ("seconds", "nanos")
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    NANOS_FIELD_NUMBER: _ClassVar[int]
    seconds: int
    nanos: int
    def __init__(self, seconds: _Optional[int] = ..., nanos: _Optional[int] = ...) -> None: ...

class Nanoseconds(_message.Message):
    __slots__ = ("count",)
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class GroupOptions(_message.Message):
    __slots__ = ("utilization_threshold", "gpu_utilization_threshold", "unneeded_time_v1", "unready_time_v1", "provision_time_v1", "zero_or_max", "ignore_daemonsets_utilization", "unneeded_time", "unready_time", "provision_time")
    UTILIZATION_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    GPU_UTILIZATION_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    UNNEEDED_TIME_V1_FIELD_NUMBER: _ClassVar[int]
    UNREADY_TIME_V1_FIELD_NUMBER: _ClassVar[int]
    PROVISION_TIME_V1_FIELD_NUMBER: _ClassVar[int]
    ZERO_OR_MAX_FIELD_NUMBER: _ClassVar[int]
    IGNORE_DAEMONSETS_UTILIZATION_FIELD_NUMBER: _ClassVar[int]
    UNNEEDED_TIME_FIELD_NUMBER: _ClassVar[int]
    UNREADY_TIME_FIELD_NUMBER: _ClassVar[int]
    PROVISION_TIME_FIELD_NUMBER: _ClassVar[int]
    utilization_threshold: float
    gpu_utilization_threshold: float
    unneeded_time_v1: Nanoseconds
    unready_time_v1: Nanoseconds
    provision_time_v1: Nanoseconds
    zero_or_max: bool
    ignore_daemonsets_utilization: bool
    unneeded_time: Time
    unready_time: Time
    provision_time: Time
    def __init__(self, utilization_threshold: _Optional[float] = ..., gpu_utilization_threshold: _Optional[float] = ..., unneeded_time_v1: _Optional[_Union[Nanoseconds, _Mapping]] = ..., unready_time_v1: _Optional[_Union[Nanoseconds, _Mapping]] = ..., provision_time_v1: _Optional[_Union[Nanoseconds, _Mapping]] = ..., zero_or_max: _Optional[bool] = ..., ignore_daemonsets_utilization: _Optional[bool] = ..., unneeded_time: _Optional[_Union[Time, _Mapping]] = ..., unready_time: _Optional[_Union[Time, _Mapping]] = ..., provision_time: _Optional[_Union[Time, _Mapping]] = ...) -> None: ...

class OptionsRequest(_message.Message):
    __slots__ = ("group", "defaults")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    group: str
    defaults: GroupOptions
    def __init__(self, group: _Optional[str] = ..., defaults: _Optional[_Union[GroupOptions, _Mapping]] = ...) -> None: ...

class OptionsAnswer(_message.Message):
    __slots__ = ("options",)
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    options: GroupOptions
    def __init__(self, options: _Optional[_Union[GroupOptions, _Mapping]] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("metadata", "spec", "status")
    class Metadata(_message.Message):
        __slots__ = ("name", "namespace", "labels", "annotations")
        class LabelsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        class AnnotationsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        NAME_FIELD_NUMBER: _ClassVar[int]
        NAMESPACE_FIELD_NUMBER: _ClassVar[int]
        LABELS_FIELD_NUMBER: _ClassVar[int]
        ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
        name: str
        namespace: str
        labels: _containers.ScalarMap[str, str]
        annotations: _containers.ScalarMap[str, str]
        def __init__(self, name: _Optional[str] = ..., namespace: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., annotations: _Optional[_Mapping[str, str]] = ...) -> None: ...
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
    class Status(_message.Message):
        __slots__ = ("capacity", "allocatable")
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
        capacity: _containers.MessageMap[str, Text]
        allocatable: _containers.MessageMap[str, Text]
        def __init__(self, capacity: _Optional[_Mapping[str, Text]] = ..., allocatable: _Optional[_Mapping[str, Text]] = ...) -> None: ...
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    metadata: Node.Metadata
    spec: Node.Spec
    status: Node.Status
    def __init__(self, metadata: _Optional[_Union[Node.Metadata, _Mapping]] = ..., spec: _Optional[_Union[Node.Spec, _Mapping]] = ..., status: _Optional[_Union[Node.Status, _Mapping]] = ...) -> None: ...

class Template(_message.Message):
    __slots__ = ("node_v1", "node")
    NODE_V1_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    node_v1: Node
    node: Node
    def __init__(self, node_v1: _Optional[_Union[Node, _Mapping]] = ..., node: _Optional[_Union[Node, _Mapping]] = ...) -> None: ...

class Pod(_message.Message):
    __slots__ = ("metadata", "spec")
    class Resources(_message.Message):
        __slots__ = ("requests",)
        class RequestsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: Text
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Text, _Mapping]] = ...) -> None: ...
        REQUESTS_FIELD_NUMBER: _ClassVar[int]
        requests: _containers.MessageMap[str, Text]
        def __init__(self, requests: _Optional[_Mapping[str, Text]] = ...) -> None: ...
    class Container(_message.Message):
        __slots__ = ("resources",)
        RESOURCES_FIELD_NUMBER: _ClassVar[int]
        resources: Pod.Resources
        def __init__(self, resources: _Optional[_Union[Pod.Resources, _Mapping]] = ...) -> None: ...
    class Spec(_message.Message):
        __slots__ = ("containers",)
        CONTAINERS_FIELD_NUMBER: _ClassVar[int]
        containers: _containers.RepeatedCompositeFieldContainer[Pod.Container]
        def __init__(self, containers: _Optional[_Iterable[_Union[Pod.Container, _Mapping]]] = ...) -> None: ...
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    metadata: Node.Metadata
    spec: Pod.Spec
    def __init__(self, metadata: _Optional[_Union[Node.Metadata, _Mapping]] = ..., spec: _Optional[_Union[Pod.Spec, _Mapping]] = ...) -> None: ...

class NodePriceRequest(_message.Message):
    __slots__ = ("node", "start_v1", "end_v1", "start", "end")
    NODE_FIELD_NUMBER: _ClassVar[int]
    START_V1_FIELD_NUMBER: _ClassVar[int]
    END_V1_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    node: NodeReference
    start_v1: Time
    end_v1: Time
    start: Time
    end: Time
    def __init__(self, node: _Optional[_Union[NodeReference, _Mapping]] = ..., start_v1: _Optional[_Union[Time, _Mapping]] = ..., end_v1: _Optional[_Union[Time, _Mapping]] = ..., start: _Optional[_Union[Time, _Mapping]] = ..., end: _Optional[_Union[Time, _Mapping]] = ...) -> None: ...

class PodPriceRequest(_message.Message):
    __slots__ = ("pod_v1", "start_v1", "end_v1", "pod", "start", "end")
    POD_V1_FIELD_NUMBER: _ClassVar[int]
    START_V1_FIELD_NUMBER: _ClassVar[int]
    END_V1_FIELD_NUMBER: _ClassVar[int]
    POD_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    pod_v1: Pod
    start_v1: Time
    end_v1: Time
    pod: Pod
    start: Time
    end: Time
    def __init__(self, pod_v1: _Optional[_Union[Pod, _Mapping]] = ..., start_v1: _Optional[_Union[Time, _Mapping]] = ..., end_v1: _Optional[_Union[Time, _Mapping]] = ..., pod: _Optional[_Union[Pod, _Mapping]] = ..., start: _Optional[_Union[Time, _Mapping]] = ..., end: _Optional[_Union[Time, _Mapping]] = ...) -> None: ...

class Price(_message.Message):
    __slots__ = ("price",)
    PRICE_FIELD_NUMBER: _ClassVar[int]
    price: float
    def __init__(self, price: _Optional[float] = ...) -> None: ...

class Expansions(_message.Message):
    __slots__ = ("options", "templates")
    class Option(_message.Message):
        __slots__ = ("group", "nodes", "pods")
        GROUP_FIELD_NUMBER: _ClassVar[int]
        NODES_FIELD_NUMBER: _ClassVar[int]
        PODS_FIELD_NUMBER: _ClassVar[int]
        group: str
        nodes: int
        pods: _containers.RepeatedCompositeFieldContainer[Pod]
        def __init__(self, group: _Optional[str] = ..., nodes: _Optional[int] = ..., pods: _Optional[_Iterable[_Union[Pod, _Mapping]]] = ...) -> None: ...
    class TemplatesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Node
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Node, _Mapping]] = ...) -> None: ...
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    TEMPLATES_FIELD_NUMBER: _ClassVar[int]
    options: _containers.RepeatedCompositeFieldContainer[Expansions.Option]
    templates: _containers.MessageMap[str, Node]
    def __init__(self, options: _Optional[_Iterable[_Union[Expansions.Option, _Mapping]]] = ..., templates: _Optional[_Mapping[str, Node]] = ...) -> None: ...
