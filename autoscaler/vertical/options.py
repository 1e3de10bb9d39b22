"""The flags that the three programs share."""

from ..runtime.flags import (
    ControllerFlags,
    ElectionFlags,
    FlagError,
    boolean,
    number,
    parse_boolean,
    repeated,
    string,
)

BOOST_GATE, IN_PLACE_GATE, PER_VPA_GATE = ALPHA_GATES = "CPUStartupBoost", "InPlace", "PerVPAConfig"
_LISTED_GATES = ", ".join(f"{name}=true|false (ALPHA - default=false)" for name in ("AllAlpha", *ALPHA_GATES))

UNIMPLEMENTED = frozenset(
    "add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size one-output profiling "  # noqa: SIM905
    "skip-headers skip-log-headers vmodule".split()
)


def _gate(text: str) -> tuple[str, bool]:
    name, _, value = (part.strip() for part in text.partition("="))
    if name not in (*ALPHA_GATES, "AllAlpha", "InPlaceOrRecreate"):
        raise ValueError(f"unknown feature gate {name}")
    if not parse_boolean(value) and name == "InPlaceOrRecreate":
        raise ValueError(f"{name} cannot be turned off")
    return name, parse_boolean(value)


class VpaFlags(ControllerFlags):
    feature_gates = repeated(_gate, f"Gates may be turned on: {_LISTED_GATES}", commas=True)
    kube_api_qps = number(50, "Requests a second to the API server")
    kube_api_burst = number(100, "Requests that may be sent at once above that rate", minimum=1)
    vpa_object_namespace = string("", "Work in this namespace only")
    ignored_vpa_object_namespaces = repeated(str, "Leave these namespaces alone", commas=True)

    @property
    def gates(self) -> frozenset[str]:
        """The alpha gates that are on."""
        given = dict(self.feature_gates)
        return frozenset(name for name in ALPHA_GATES if given.get(name, given.get("AllAlpha")))

    def validate(self) -> None:
        super().validate()
        if self.vpa_object_namespace and self.ignored_vpa_object_namespaces:
            raise FlagError("--vpa-object-namespace and --ignored-vpa-object-namespaces cannot be used together")


class LoopFlags(VpaFlags, ElectionFlags):
    leader_elect = boolean(False, "Act only while holding a Lease")
    leader_elect_resource_namespace = string("kube-system", "Namespace of that Lease")
    leader_elect_resource_name = string("", "Name of that Lease")
