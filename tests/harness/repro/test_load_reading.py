"""What the readers hand on to a load."""

from scalecheck.repro import load
from scalecheck.repro.notes import Notes

WEB = """
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: web, resources: {requests: {cpu: 1}}}]}}}
---
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
"""
TIMED = """
format: scalecheck-scenario
version: 1
timers: real
nodeGroups: [{name: a}]
events: [{at: 5m, group: a, lose: 1}]
duration: 1h
"""


def test_a_pasted_hpa_turns_usage_into_replicas(paste, tmp_path):
    (tmp_path / "usage.csv").write_text("time,workload,cpu\n0,web,1\n600,web,2\n1200,web,9\n")

    scenario = load.with_load(paste(WEB).scenario, [str(tmp_path / "usage.csv")], Notes())

    assert scenario.workloads[0].load.replicas == {0: 2, 600: 4, 1200: 5}


def test_a_scenario_keeps_its_events_and_its_duration(paste):
    scenario = paste(TIMED, node_groups=()).scenario

    assert ([(event.second, event.lose) for event in scenario.events], scenario.end) == ([(300, 1)], 3600)
