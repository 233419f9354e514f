"""Everything that is shown of a stream at one moment: its charts, and a finding in words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from sens_widgets.charts.records import Axis, Chart
from sens_widgets.methods.importance_result import Importance
from sens_widgets.stream.analysis import StreamAnalysis
from sens_widgets.stream.course import contrast, course_title, leading_features, shared_limits


@dataclass(eq=False)
class Moment:
    n_rows: int
    features: tuple[Hashable, ...]
    finding: str = ""
    importance: Importance | None = None
    lines: Sequence[Hashable] = ()  # the features that have a line, in the order of their colours
    pair: tuple[Hashable, Hashable] | None = None
    charts: dict[str, Chart] = field(default_factory=dict)
    about_lines: str = ""
    notes: list[str] = field(default_factory=list)  # what another chart shows, or why it is absent


def moment(
    stream: StreamAnalysis,
    feature: Hashable = None,
    against: Hashable = None,
    tracked: Hashable = None,
    lines: Sequence[Hashable] = (),
) -> Moment:
    """The charts are "course-REMOVAL", "draws-REMOVAL" and "tracked". `lines` keep their colour."""
    now = Moment(stream.n_rows, stream.features)
    if not stream.n_explained:
        axes = Axis("rows seen", limits=(0, 1000)), Axis("importance", limits=(0, 1))
        for removal in stream.removals:
            now.charts[f"course-{removal}"] = Chart(course_title(stream.method, removal), *axes, ())
        return now
    _add_courses(now, stream, lines, feature)
    if len(now.features) > 1:
        _add_draws(now, stream, feature, against)
    if tracked is not None:
        try:
            diagrams = stream.sensitivity(tracked)
            now.charts["tracked"] = diagrams.chart()
            now.notes.append(diagrams.summary)
        except ValueError as reason:
            now.notes.append(str(reason))
    return now


def _add_courses(
    now: Moment, stream: StreamAnalysis, lines: Sequence[Hashable], chosen: Hashable
) -> None:
    courses = [stream.course(removal) for removal in stream.removals]
    now.importance, now.lines = courses[0].now, leading_features(courses, lines, chosen)
    now.finding = contrast(*courses) if len(courses) == 2 else now.importance.summary
    limits = shared_limits(courses)
    for course in courses:
        now.charts[f"course-{course.now.removal}"] = course.chart(now.lines, limits)
    now.about_lines = "Each line is a running average, with its 95% band."
    if others := len(now.features) - len(now.lines):
        now.about_lines += f" Not drawn: {others:,} of {len(now.features):,} features, the weakest."


def _add_draws(now: Moment, stream: StreamAnalysis, feature: Hashable, against: Hashable) -> None:
    try:
        draws = stream.perturbations(feature, against, n=150)
    except ValueError as reason:
        now.notes.append(str(reason))
        return
    now.pair = draws.feature, draws.against
    now.notes.append("Draws that lie away from the recent rows are inputs that do not occur.")
    now.charts |= {f"draws-{removal}": draws.chart(removal) for removal in stream.removals}
