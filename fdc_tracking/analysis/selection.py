"""The one point that the sentence, the named set and the final model all describe."""

from dataclasses import dataclass, replace

from fdc_tracking.analysis.goals import check_goal, goal_or_default
from fdc_tracking.analysis.needed import Profile
from fdc_tracking.analysis.significance import shows_signal
from fdc_tracking.curve import Axis, Curve, Metric, XValue
from fdc_tracking.errors import ConfigError, did_you_mean

RULES = ("auto", "best")


@dataclass(frozen=True)
class Selection:
    select: XValue = "auto"
    goal: float | None = None

    def check(self, axis: Axis, x: tuple[XValue, ...], metric: Metric) -> int | None:
        """The point, if ``select`` names one outright."""
        check_goal(metric, self.goal)
        if self.select in RULES:
            return None
        for point, value in enumerate(x if axis.is_swept else ()):
            if value == self.select and isinstance(value, bool) == isinstance(self.select, bool):
                return point
        if axis.is_count and isinstance(self.select, int):
            sizes = f"{x[0]} to {x[-1]}" if len(x) > 20 else ", ".join(map(str, x))
            advice = f"Its sizes are {sizes}; select one of them, or have it measure this one."
        else:
            advice = did_you_mean(self.select, [*RULES, *(x if axis.is_swept else ())])
        raise ConfigError(f"select is {self.select!r}, which is no point of this sweep. {advice}")

    def kept_in(self, curve: Curve) -> Curve:
        """Return the curve with this goal and choice as its own."""
        named = self.check(curve.axis, curve.x, curve.metric)
        select = self.select if named is None else curve.x[named]
        return replace(curve, goal=check_goal(curve.metric, self.goal), select=select)

    def point(self, curve: Curve) -> int:
        if (named := self.check(curve.axis, curve.x, curve.metric)) is not None:
            return named
        if self.select == "auto" and curve.axis.role == "each" and curve.primary.complete()[-1]:
            return len(curve.x) - 1  # all features: nothing there is chosen honestly
        if self.select == "auto" and curve.subsets and curve.subsets.are_chosen:
            profile, goal = Profile.of(curve), goal_or_default(curve, self.goal)
            needed = None if goal is None else profile.needed(goal)
            if needed and shows_signal(curve) is not False:
                return curve.x.index(int(profile.sizes[profile.sizes >= needed][0]))
        return curve.primary.best_point()
