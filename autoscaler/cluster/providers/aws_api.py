"""Calls to AWS through botocore, and the parts of its answers that matter here."""

import configparser
import functools
import threading
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import botocore.configprovider
import botocore.session
import msgspec
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from ...runtime.kubeconfig import ConfigError
from . import CloudError

T = TypeVar("T")

_CONFIG = Config(connect_timeout=10, read_timeout=30, user_agent_extra="scalecheck-autoscaler")


class Record(msgspec.Struct, rename="pascal", frozen=True):
    """Auto Scaling and EC2 write their field names in PascalCase."""


class Least(Record, frozen=True):
    min: int = 0


class Requirements(Record, frozen=True):
    cpus: Least = msgspec.field(name="VCpuCount", default=Least())
    memory_mib: Least = msgspec.field(name="MemoryMiB", default=Least())
    accelerator_count: Least = Least()
    accelerator_types: tuple[str, ...] = ()
    accelerator_manufacturers: tuple[str, ...] = ()


class Launch(Record, frozen=True):
    """What a launch configuration, a version of a launch template or an override says that it launches."""

    instance_type: str = ""
    instance_requirements: Requirements | None = None
    image_id: str = ""
    weighted_capacity: str = "1"


class TemplateReference(Record, frozen=True):
    launch_template_id: str = ""
    launch_template_name: str = ""
    version: str = "$Default"


class _MixedTemplate(Record, frozen=True):
    launch_template_specification: TemplateReference
    overrides: tuple[Launch, ...] = ()


class _MixedPolicy(Record, frozen=True):
    launch_template: _MixedTemplate


class Member(Record, frozen=True):
    """An instance of a group."""

    instance_id: str
    availability_zone: str
    lifecycle_state: str = "InService"

    @property
    def provider_id(self) -> str:
        return f"aws:///{self.availability_zone}/{self.instance_id}"

    @property
    def is_terminating(self) -> bool:
        return self.lifecycle_state.startswith("Terminat")

    @property
    def is_set_aside(self) -> bool:
        """Someone has taken it out of service, and it is no part of the desired capacity."""
        return self.lifecycle_state.startswith(("Detach", "EnteringStandby", "Standby", "Warmed"))


class _Tag(Record, frozen=True):
    key: str
    value: str = ""


class Asg(Record, frozen=True):
    """An Auto Scaling group."""

    name: str = msgspec.field(name="AutoScalingGroupName")
    min_size: int
    max_size: int
    desired_capacity: int
    availability_zones: tuple[str, ...] = ()
    instances: tuple[Member, ...] = ()
    tag_list: tuple[_Tag, ...] = msgspec.field(name="Tags", default=())
    launch_configuration_name: str = ""
    launch_template: TemplateReference | None = None
    mixed_instances_policy: _MixedPolicy | None = None
    desired_capacity_type: str = "units"

    @property
    def tags(self) -> dict[str, str]:
        return {tag.key: tag.value for tag in self.tag_list}

    @property
    def counts_instances(self) -> bool:
        """Whether one instance is one unit of its desired capacity."""
        overrides = self.mixed_instances_policy.launch_template.overrides if self.mixed_instances_policy else ()
        return self.desired_capacity_type == "units" and all(each.weighted_capacity == "1" for each in overrides)

    @property
    def live(self) -> int:
        """How many of its instances count towards the desired capacity."""
        return sum(not (each.is_terminating or each.is_set_aside) for each in self.instances)


class Activity(Record, frozen=True):
    start_time: datetime
    status_code: str
    status_message: str = ""


class Api:
    """Any thread may call it. Its methods raise `CloudError`.

    Credentials, the region and retries come from where every AWS tool looks for them.
    """

    def __init__(self, cloud_config: str) -> None:
        """Raises `ConfigError`. Sends nothing yet."""
        self._session = botocore.session.get_session()
        # EKS sets AWS_REGION, which botocore alone does not read.
        self._session.get_component("config_store").set_config_provider("region", _region_chain(self._session))
        try:
            self.region = self._session.get_config_variable("region")
        except BotoCoreError as error:
            raise ConfigError(f"cannot set up AWS: {error}") from None
        if not self.region:
            raise ConfigError("the AWS region is unknown; set AWS_REGION")
        self._endpoints = endpoints_in(Path(cloud_config), self.region) if cloud_config else {}
        self._client = functools.cache(self._new_client)
        self._creating = threading.Lock()

    def call(self, service: str, action: str, **parameters: object) -> dict[str, Any]:
        try:
            # A session is not safe for threads, though its clients are.
            with self._creating:
                client = self._client(service)
            return dict(getattr(client, action)(**parameters))
        except (BotoCoreError, ClientError, ValueError) as error:
            raise CloudError(f"AWS: {error}") from None

    def records(self, kind: type[T], key: str, service: str, action: str, /, **parameters: object) -> Iterator[T]:
        """The items under `key`, from one page after another for as long as the caller reads on."""
        while True:
            page = self.call(service, action, **parameters)
            yield from (parse(item, kind) for item in page.get(key, ()))
            if not page.get("NextToken"):
                return
            parameters["NextToken"] = page["NextToken"]

    def _new_client(self, service: Any) -> Any:
        return self._session.create_client(service, endpoint_url=self._endpoints.get(service), config=_CONFIG)


def parse(answer: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(answer, kind)
    except msgspec.ValidationError as error:
        raise CloudError(f"an answer from AWS cannot be read: {error}") from None


def endpoints_in(path: Path, region: str) -> Mapping[str, str]:
    """The URL for each service that a `[ServiceOverride "NAME"]` section gives one in this region."""
    parser = configparser.ConfigParser(
        interpolation=None, allow_no_value=True, strict=False, inline_comment_prefixes=("#", ";")
    )
    try:
        # configparser would take an indented line for the rest of the value above it.
        parser.read_file((line.strip() for line in path.read_text("utf-8-sig").splitlines()), str(path))
    except (OSError, UnicodeError, configparser.Error) as error:
        raise ConfigError(f"cannot read --cloud-config: {error}") from None
    found = {}
    for name in parser.sections():
        if name.strip().lower().startswith("serviceoverride"):
            service, where, url = ((parser[name].get(key) or "").strip('"') for key in ("service", "region", "url"))
            if not (service and where and url):
                raise ConfigError(f"{path}: [{name}] needs Service, Region and URL")
            if where == region:
                found[service.lower()] = url
    return found


def _region_chain(session: botocore.session.Session) -> Any:
    factory = botocore.configprovider.ConfigChainFactory(session)
    return factory.create_config_chain(
        env_var_names=["AWS_REGION", "AWS_DEFAULT_REGION"], config_property_names="region"
    )
