"""A day's load on 100 nodes. `python -m bench.day FOLDER [HOURS [NODES [FIRST HOUR]]]` writes its files."""

import math
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import yaml

from harness.model.component import AUTOSCALER
from harness.model.errors import HarnessError
from harness.process.supervisor import scratch_folder

from .figures import Figure
from .rig import Rig

_PACE = 300  # Seconds between rows.
_WORKLOADS = 10
_CORES_A_NODE, _USABLE_SHARE = 8, 0.9
_NIGHT = 0.4
_NOISE = 0.02
_TARGET = 700


def write(folder: Path, hours: int = 24, nodes: int = 100, first_hour: int = 0) -> list[str]:
    """Ten Deployments rise from 40% at night to fill `nodes` at noon, with noise. Returns the arguments of `repro`."""
    chance = random.Random(1)
    cores = {f"service-{number}": (0.5, 1, 2)[number % 3] for number in range(_WORKLOADS)}
    peak = nodes * _CORES_A_NODE * _USABLE_SHARE / _WORKLOADS

    def replicas(name: str, second: int) -> int:
        height = (1 - math.cos(math.tau * (second / 3600 + first_hour) / 24)) / 2
        return round(peak / cores[name] * (_NIGHT + (1 - _NIGHT) * height) * chance.uniform(1 - _NOISE, 1 + _NOISE))

    rows = [(second, name, replicas(name, second)) for second in range(0, hours * 3600 + 1, _PACE) for name in cores]
    size = math.ceil(
        sum(count * cores[name] for second, name, count in rows if not second) / _CORES_A_NODE / _USABLE_SHARE
    )
    group = {"name": "workers", "size": size, "max": 2 * nodes, "cpu": _CORES_A_NODE, "memory": "32Gi"}
    documents = [{"version": 1, "nodeGroups": [group]}, *(_deployment(name, cpu) for name, cpu in cores.items())]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cluster.yaml").write_text(yaml.safe_dump_all(documents))
    (folder / "day.csv").write_text("time,workload,replicas\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    return [str(folder / "cluster.yaml"), "--load", str(folder / "day.csv")]


def _deployment(name: str, cpu: float) -> dict[str, object]:
    container = {"name": "main", "resources": {"requests": {"cpu": cpu, "memory": f"{cpu * 2:g}Gi"}}}
    spec = {"template": {"spec": {"containers": [container]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def load(rig: Rig) -> Iterator[Figure]:
    """The whole command, against the time that it plays. The other two rows show how its time grows."""
    command = rig.command_of(AUTOSCALER)
    for hours, nodes in ((24, 100), (48, 100), (24, 200)):
        with scratch_folder() as folder:
            arguments = [*write(folder, hours, nodes), *(["--autoscaler", command] if command else [])]
            samples = [_seconds_of_repro(arguments) for _ in range(min(rig.repeats, 3) if hours * nodes == 2400 else 1)]
        yield Figure(
            name=f"{hours} h of load on {nodes} nodes, {'upstream' if command else 'the Python CA'}",
            unit="s",
            ours=samples,
            baseline=[hours * 3600],
            against="real time",
            target=_TARGET * 100 / nodes,
        )


def _seconds_of_repro(arguments: list[str]) -> float:
    start = time.monotonic()
    run = subprocess.run([sys.executable, "-m", "scalecheck.cli", "repro", *arguments, "--json"], capture_output=True)
    if run.returncode or not msgspec.json.decode(run.stdout)["steps"]:
        raise HarnessError(f"the load was not played: {run.stderr.decode()}")
    return time.monotonic() - start


if __name__ == "__main__":
    print("scalecheck repro", *write(Path(sys.argv[1]), *map(int, sys.argv[2:])))
