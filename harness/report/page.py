"""Self-contained HTML pages: no request leaves them, and users' text is escaped."""

import functools
from collections.abc import Mapping

import jinja2

from ..model.units import duration_text
from ..timeline.course import Course
from ..timeline.story import Story
from . import course_drawing, drawing
from .format import Report, Tally
from .markdown import gist


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"drawing": drawing, "tally": Tally.of, "gist": gist, "duration_text": duration_text}
    return templates


def report_page(report: Report) -> str:
    worst_first = sorted(report.suites.items(), key=lambda suite: not any(case.is_bad for case in suite[1]))
    return _templates().get_template("report.html.j2").render(report=report, suites=worst_first)


def timeline_page(title: str, story: Story) -> str:
    return _templates().get_template("timeline.html.j2").render(title=title, story=story)


def course_page(title: str, text: str, courses: Mapping[str, Course], story: Story | None = None) -> str:
    """The courses are drawn over one another, under the text."""
    figures = course_drawing.figures(courses) if courses else []
    return _templates().get_template("course.html.j2").render(title=title, text=text, figures=figures, story=story)
