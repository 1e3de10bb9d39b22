"""The fields of resource.k8s.io/v1 that the autoscaler reads."""

from msgspec import field

from ...runtime.objects import Frozen, Object, Struct
from .wire import NodeSelector


class Attribute(Struct):
    """One of its fields is set."""

    number: int | None = field(name="int", default=None)
    truth: bool | None = field(name="bool", default=None)
    string: str | None = None
    version: str | None = None


class Capacity(Struct):
    value: str


class Device(Struct):
    name: str
    attributes: dict[str, Attribute] = field(default_factory=dict)
    capacity: dict[str, Capacity] = field(default_factory=dict)
    consumes_counters: tuple[Struct, ...] = ()
    taints: tuple[Struct, ...] = ()
    allow_multiple_allocations: bool = False


class PoolName(Struct):
    name: str
    generation: int = 0
    resource_slice_count: int = 1


class SliceSpec(Struct):
    driver: str
    pool: PoolName
    node_name: str = ""
    node_selector: NodeSelector | None = None
    per_device_node_selection: bool = False
    devices: tuple[Device, ...] = ()


class Slice(Object, kw_only=True):
    spec: SliceSpec


class Expression(Frozen, frozen=True):
    expression: str


class Selector(Frozen, frozen=True):
    cel: Expression


class ClassSpec(Struct):
    selectors: tuple[Selector, ...] = ()


class DeviceClass(Object):
    spec: ClassSpec = field(default_factory=ClassSpec)


class Choice(Frozen, frozen=True):
    """So many devices of one class."""

    name: str = ""
    device_class_name: str = ""
    selectors: tuple[Selector, ...] = ()
    allocation_mode: str = "ExactCount"
    count: int = 1
    admin_access: bool = False


class Request(Frozen, frozen=True):
    name: str
    exactly: Choice | None = None
    first_available: tuple[Choice, ...] = ()


class Constraint(Frozen, frozen=True):
    requests: tuple[str, ...] = ()
    match_attribute: str = ""
    distinct_attribute: str = ""


class Wanted(Frozen, frozen=True):
    """What one claim asks for."""

    requests: tuple[Request, ...] = ()
    constraints: tuple[Constraint, ...] = ()


class ClaimSpec(Struct):
    devices: Wanted = field(default_factory=Wanted)


class Result(Struct):
    driver: str
    pool: str
    device: str
    admin_access: bool = False


class Results(Struct):
    results: tuple[Result, ...] = ()


class Allocation(Struct):
    devices: Results = field(default_factory=Results)
    node_selector: NodeSelector | None = None


class Consumer(Struct):
    name: str = ""


class ClaimStatus(Struct):
    allocation: Allocation | None = None
    reserved_for: tuple[Consumer, ...] = ()


class Claim(Object):
    spec: ClaimSpec = field(default_factory=ClaimSpec)
    status: ClaimStatus = field(default_factory=ClaimStatus)
