"""A case that asserts that nothing happens needs a control: no function may pass with subjects that decide nothing."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from scalecheck.model.component import COMPONENTS

from .test_mutants import HERE, mutate, subject_option

# These assert something that a program does beside its decisions, and that the patch leaves in.
ABOUT_THE_PROCESS = {
    "expander/test_grpc.py::test_a_certificate_is_required",
    "flags/test_bulk_delete.py::test_a_conflict_is_logged",
    "flags/test_bulk_delete.py::test_the_old_flag_is_deprecated",
    "flags/test_logging.py::test_switching_scale_down_off_is_deprecated",
    "flags/test_scheduler_config.py::test_a_file_of_another_kind_stops_it",
    "operations/test_debugging.py::test_the_snapshot_has_the_nodes_and_their_pods",
    "operations/test_debugging.py::test_the_snapshot_is_served_only_on_request",
    "operations/test_metrics.py::test_the_last_successful_loop_has_its_own_time",
    "operations/test_process.py::test_an_invalid_flag_value_stops_it",
    "operations/test_process.py::test_sigterm_ends_it_cleanly",
    "operations/test_process.py::test_the_first_successful_loop_has_twenty_minutes",
    "operations/test_process.py::test_the_health_check_fails_when_loops_keep_failing",
    "operations/test_process.py::test_the_health_check_passes_while_loops_succeed",
    "operations/test_reporting.py::test_where_the_status_goes",
    "scale_down/test_drain_priorities.py::test_an_invalid_drain_configuration_stops_it",
    "scale_up/test_pending_pods.py::test_a_bypassed_scheduler_must_be_allowed",
    "timers/test_process.py::test_the_health_check_fails_after_fifteen_minutes_of_failed_loops",
    "vpa_admission/test_lease.py::test_a_lease_that_is_already_there_is_renewed",
    "vpa_admission/test_serving.py::test_flags_shape_its_registration",
    "vpa_admission/test_serving.py::test_it_leaves_the_registration_alone_if_told_not_to_register",
    "vpa_admission/test_serving.py::test_it_registers_a_replaced_authority",
    "vpa_admission/test_serving.py::test_it_registers_only_for_the_namespaces_that_it_serves",
    "vpa_admission/test_serving.py::test_it_serves_a_replaced_certificate",
    "vpa_admission/test_serving.py::test_it_shows_the_updater_that_it_is_alive",
}


def test_the_patch_still_applies(tmp_path):
    mutate(HERE / "idle.patch", tmp_path)

    assert "return False" in (tmp_path / "autoscaler/cluster/loop.py").read_text().partition("refresh()")[2][:30]


@pytest.mark.mutant
def test_subjects_that_do_nothing_fail_every_function(tmp_path):
    mutate(HERE / "idle.patch", tmp_path)
    subjects = [subject_option(component, tmp_path) for component in COMPONENTS]
    quick = ["-n2", "--dist=loadfile", "-pfirst_failure", "--patience=1", f"--junitxml={tmp_path / 'junit.xml'}"]

    command = [sys.executable, "-m", "scalecheck.cli", "run", *subjects, *quick]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(HERE)}, capture_output=True)

    failures = {}
    for case in ElementTree.parse(tmp_path / "junit.xml").iter("testcase"):
        function = f"{case.get('classname').replace('.', '/')}.py::{case.get('name').partition('[')[0]}"
        failures.setdefault(function, []).extend(each.get("message") for each in case.iter("failure"))
    assert {function for function, messages in failures.items() if not messages} == ABOUT_THE_PROCESS
    assert [name for name, messages in failures.items() if "BrokenSubjectError" in "".join(messages)] == []
