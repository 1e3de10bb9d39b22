"""JUnit XML. It is made from the report, not by pytest, so that merged shards get one and errors stay errors."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from ..model.outcome import Outcome
from .format import Case, Report

_ELEMENTS = {
    Outcome.SKIPPED: "skipped",
    Outcome.KNOWN_DEFECT: "skipped",
    Outcome.UNEXPECTED_PASS: "failure",
    Outcome.FAILED: "failure",
    Outcome.ERROR: "error",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(report: Report) -> str:
    suites = report.suites
    if report.stopped:
        suites["scalecheck"] = [Case("scalecheck::whole run", Outcome.ERROR, message=report.stopped)]
    everything = [case for cases in suites.values() for case in cases]
    root = ElementTree.Element("testsuites", _totals(everything), name="scalecheck")
    for name, cases in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(cases), name=name)
        suite.set("timestamp", report.started.isoformat())
        suite.extend([_testcase(case) for case in cases])
    ElementTree.indent(root)
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode", xml_declaration=True)) + "\n"


def _testcase(case: Case) -> ElementTree.Element:
    module = case.id.partition("::")[0].removesuffix(".py").strip("/").replace("/", ".")
    testcase = ElementTree.Element("testcase", classname=module, name=case.name, time=f"{case.seconds:.3f}")
    if tag := _ELEMENTS.get(case.outcome):
        result = ElementTree.SubElement(testcase, tag, type=case.outcome.value, message=case.message)
        if case.is_bad:
            result.text = "\n\n".join(filter(None, [case.details, case.rerun, "\n".join(case.artefacts)]))
    return testcase


def _totals(cases: Sequence[Case]) -> dict[str, str]:
    tags = [_ELEMENTS.get(case.outcome) for case in cases]
    return {
        "tests": str(len(cases)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": str(tags.count("skipped")),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
