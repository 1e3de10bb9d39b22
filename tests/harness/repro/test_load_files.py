"""Load files as people save them, and what an HPA makes of usage."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck.model.errors import InputError
from scalecheck.repro import format, horizontal, load, load_files, saving
from scalecheck.repro.format import Scenario, Workload
from scalecheck.repro.notes import Notes
from scalecheck.repro.timed import Load

TEMPLATE = {"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}}
CLEAN = "time,workload,replicas\n0,web,2\n600,web,5\n3600,web,1\n"
ROWS = {0: 2, 600: 5, 3600: 1}


def scenario(*workloads, **more):
    plain = [{"kind": "Deployment", "template": TEMPLATE} | each for each in workloads or [{"name": "web"}]]
    head = {"format": "scalecheck-scenario", "version": 1, "timers": "real", "nodeGroups": [{"name": "a"}]}
    return msgspec.convert(head | {"workloads": plain} | more, Scenario)


@pytest.fixture
def loaded(tmp_path):
    def read(content, into=None, prefix="", waived=()):
        (tmp_path / "load").write_bytes(content.encode() if isinstance(content, str) else content)
        return load.with_load(into or scenario(), [f"{prefix}{tmp_path / 'load'}"], Notes(), waived)

    return read


def query(values, **labels):
    series = {"metric": {"deployment": "web", "namespace": "default"} | labels, "values": values}
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": [series]}})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\nTime;Workload;Replicas;\n0,0;WEB;2,0;\n;;;\n600;web;5;\n3600;web;1;",
        'Monday\n\n"replicas", "note", "time", "workload"\n1,"a, b",3600,web\n\n2,,0,default/web\n5,,600,deploy/web\n',
        "time,workload,replicas\n2026-05-01T12:00:00Z,web,2\n2026-05-01 14:10+02:00,web,5\n2026-05-01t13:00:00,web,1\n",
        "time,workload,replicas\n1777636800,web,2\n1777637400,web,5\n1777640400,web,1\n",
        "time,namespace,workload,replicas\n8:00,default,web,2\n08:10:00,default,web,5\n9:00,,Deployment default/web,1",
        CLEAN + CLEAN,
        CLEAN.replace("3600", "# lunch\n3.6E+03"),
        query([[1777636800.5, "2"], [1777636860.5, "NaN"], [1777637400.5, "5"], [1777640400.5, "1"]]),
    ],
    ids=lambda content: "",
)
def test_every_spelling_gives_the_same_load(loaded, content):
    (web,) = loaded(content).workloads

    assert (web.replicas, web.load.replicas) == (2, ROWS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no line at its top names the columns"),
        ("time,workload,replicas\n", "there are no values"),
        (CLEAN + "01/02/2026 10:00,web,1", "line 5: the time '01/02/2026 10:00' is neither seconds nor ISO 8601"),
        (CLEAN + '"7,200",web,1', "could have decimals or thousands"),
        (CLEAN + "7200,web,1.000", "could have decimals or thousands"),
        (CLEAN + "7200,web,1,000", "more values than columns"),
        (CLEAN + "#REF!,web,2", "the time '#REF!' is neither"),
        (CLEAN + "1.77764E+09,web,2", "is neither seconds"),
        (CLEAN + "7200,web,2.5", "not a whole number"),
        (CLEAN + "7200,web,-1", "not a whole number"),
        (CLEAN + "7200,web,", "the value is missing"),
        (CLEAN + "600,web,6", "two values of replicas for one time, 5 and 6"),
        (CLEAN + "0,wbe,6", "line 5: the input has no workload 'wbe'"),
        (CLEAN + "2026-05-01,web,6", "this has dates"),
        (CLEAN + "86400000,web,6", "beyond the limit of 31 days"),
        (CLEAN + "7200,web,150001", "limited to"),
        (CLEAN.encode() + b"# caf\xe9", "not UTF-8"),
        ("time,workload,cpu\n0,web,2", "no HPA or VPA"),
        ('{"status": "error", "error": "parse error"}', "the query failed: parse error"),
        ('{"data": {"result": [{"metric": {}, "value": [1, "1"]}]}}', "of one instant"),
        (query([[1, "0.25"]]), "give the file as cpu=FILE"),
        (query([[1, "2"]], __name__="workload_memory_bytes"), "give the file as memory=FILE"),
    ],
    ids=lambda each: each[-30:],
)
def test_what_is_wrong_is_named(loaded, content, message):
    with pytest.raises(InputError, match=message):
        loaded(content)


def test_a_file_past_the_limit_is_refused_unread(loaded):
    with pytest.raises(InputError, match="larger than the limit of 32 MiB"):
        loaded(b"x" * (load_files.MAX_BYTES + 1))


def test_a_name_must_mean_one_workload_that_can_be_scaled(loaded):
    twins = scenario({"name": "web"}, {"name": "web", "namespace": "shop"})

    with pytest.raises(InputError, match="could be Deployment default/web, Deployment shop/web"):
        loaded(CLEAN, twins)
    with pytest.raises(InputError, match="needs one of the kinds"):
        loaded(CLEAN, scenario({"name": "web", "kind": "DaemonSet"}))
    assert [bool(each.load) for each in loaded(CLEAN.replace("web", "shop/web"), twins).workloads] == [False, True]


def test_unknown_workloads_can_be_left_out(loaded):
    assert loaded(CLEAN + "0,other,6", waived=[load.WAIVER]).workloads[0].load.replicas == ROWS


def test_a_saved_scenario_keeps_its_load_and_its_faults(loaded, tmp_path):
    events = [{"at": "5m", "group": "a", "faults": {"stock": 0}}, {"at": "2h", "restart": True}]
    whole = loaded(CLEAN, scenario(events=events))
    (tmp_path / "saved.yaml").write_text(saving.scenario_text(whole))

    saved = format.load(tmp_path / "saved.yaml")
    assert (saved.workloads, saved.events, saved.end) == (whole.workloads, whole.events, 7200)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(st.sampled_from('019,;"\r\n.:-Tweb #{['), max_size=12), max_size=4), st.booleans())
def test_any_text_is_read_or_refused(tmp_path_factory, lines, has_header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join([CLEAN * has_header, *lines]))
    try:
        (web,) = load.with_load(scenario(), [str(path)], Notes()).workloads
    except InputError as error:
        web, message = None, str(error)

    assert ROWS.items() <= web.load.replicas.items() if web else str(path) in message or "load" in message


def replicas(cores, most=100, **spec):
    workload = Workload(kind="Deployment", name="web", template=TEMPLATE)
    usage = Load(millicores={second: round(1000 * used) for second, used in cores.items()})
    return horizontal.replicas_for(workload, horizontal.hpa_of(spec, (1, most)), usage)


def cpu_target(**target):
    return [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]


def test_an_hpa_follows_usage_up_at_once_and_down_after_five_minutes():
    changes = replicas({0: 2, 600: 4, 1200: 1, 3600: 1}, metrics=cpu_target(averageUtilization="50"))

    assert changes == {0: 4, 600: 8, 1485: 2}


@pytest.mark.parametrize(("cores", "last"), [(8.8, 10), (8.9, 12)])
def test_an_hpa_tolerates_a_tenth(cores, last):
    assert [*replicas({0: 8, 600: cores}).values()][-1] == last


def test_an_hpa_keeps_to_its_policies_and_its_maximum():
    behavior = {"scaleUp": {"policies": [{"type": "Pods", "value": "2", "periodSeconds": "60"}]}}
    changes = replicas({0: 1, 60: 50, 600: 50}, 6, metrics=cpu_target(averageValue="1"), behavior=behavior)

    assert changes == {0: 1, 60: 3, 120: 5, 180: 6}


@pytest.mark.parametrize("spec", [{"metrics": [{"type": "External"}]}, {"triggers": []}, {"metrics": "cpu"}])
def test_usage_is_refused_for_an_hpa_that_goes_by_something_else(spec):
    with pytest.raises(ValueError, match="Give its replicas"):
        replicas({0: 1}, **spec)


def test_a_query_of_usage_drives_the_hpa(loaded):
    hpa = {"maxReplicas": 9, "targets": {"memory": "50%"}}
    usage = query([[1777636800, str(2**30)], [1777637400, str(2**31)]])

    (web,) = loaded(usage, scenario({"name": "web", "hpa": hpa}), "memory=").workloads

    assert web.load.replicas == {0: 2, 600: 4}
