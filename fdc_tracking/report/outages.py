"""The reporter of an outage: how many features may fail, and which must not."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import pandas as pd

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.intervals import usual_half_width
from fdc_tracking.curve.formatting import score_text, size_text, with_false_alarms
from fdc_tracking.curve.scores import FAILURES
from fdc_tracking.report.report import Section
from fdc_tracking.report.subsets import SubsetReporter, needed_text
from fdc_tracking.report.tables import (
    Column,
    TextTable,
    false_alarms,
    first_rows,
    loss_column,
    may_fail,
    score_meaning,
    scores_text,
)
from fdc_tracking.wording import listed, singular

MOST_NAMED = 8


class OutageReporter(SubsetReporter):
    """For one model whose features fail, with no retraining."""

    @cached_property
    def failures(self) -> pd.DataFrame | None:
        """The score with each unit failed alone, and how much that loses. The worst come first."""
        if (table := self.further_scores(FAILURES)) is None:
            return None
        table, intact = table.iloc[:-1], table["score"].iloc[-1]
        table = table.assign(loss=intact - table["score"])
        order = ["name", "score", "loss", *(["false_alarms"] if "false_alarms" in table else [])]
        return table[order].sort_values("score", kind="stable", na_position="first")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in super().tables().items() if name != FAILURES}

    def finding(self, answer: Answer) -> str | None:
        finding = super().finding(answer)
        if finding and answer.needed is None and self.curve.x[-1] == len(self.subsets.unit_names):
            return f"None may fail. {finding}"
        return finding

    def notes(self, answer: Answer) -> Iterator[str]:
        said, table = [*self._worst(answer.goal)], self.failures
        if table is not None and answer.needed is not None and answer.needed < len(table):
            names = list(table["name"][~(table["score"] >= answer.goal)])
            if critical := listed(names, MOST_NAMED, "more in failures.csv"):
                said.insert(0, f"The goal is missed if just one of these fails: {critical}.")
        if said:
            yield " ".join(said)
        yield from super().notes(answer)

    def _reached(self, answer: Answer) -> str:
        assert answer.needed is not None
        size, total = answer.needed_safe or answer.needed, len(self.subsets.unit_names)
        often = "nine times in ten" if answer.needed_safe else self._on_average
        some, goal = size_text(self.curve, total), f"{self.goal_text(answer, size)} {often}"
        if size == total:
            return f"None of the {some} may fail: the model needs them all to reach {goal}."
        return (
            f"Up to {total - size} of the {some} may fail at random: without retraining, the model "
            f"still reaches {goal}."
        )

    def _safe_against_average(self, answer: Answer, safe: int) -> str:
        assert answer.needed is not None
        spare = len(self.subsets.unit_names) - answer.needed or "none"
        return f"On average {spare} may fail, since the model needs {needed_text(answer)}."

    def overview(self, answer: Answer) -> TextTable:
        table = super().overview(answer)
        (sizes, *rest), total = table.columns, len(self.subsets.unit_names)
        working = replace(sizes, header=f"working {self.noun}", meaning="How many still work.")
        counts = (total - int(size) for size in sizes.cells)
        failed = Column.of("failed", "How many have failed, at random.", counts, is_key=True)
        return replace(table, columns=[working, failed, *rest])

    def answer_tables(self, answer: Answer) -> dict[str, pd.DataFrame]:
        tables = super().answer_tables(answer)
        planning = tables["planning"]
        tables["planning"] = planning.assign(
            may_fail=may_fail(self.curve, planning["needed"]),
            may_fail_safe=may_fail(self.curve, planning["needed_safe"]),
        )
        return tables if self.failures is None else tables | {FAILURES: self.failures}

    def sections(self) -> Iterator[Section]:
        if (table := self.failures) is None:
            return
        curve, noun = self.curve, singular(self.noun)
        meaning, scores = (
            score_meaning(curve, "Without it, the score"),
            scores_text(curve, table["score"]),
        )
        columns = [
            Column.of(noun, "The one that fails. The worst is first.", table["name"], is_key=True),
            Column.of(curve.metric.label, meaning, scores, is_key=True),
            loss_column(curve, table["loss"], usual_half_width(curve)),
            *([false_alarms(table["false_alarms"])] if "false_alarms" in table else []),
        ]
        yield Section(f"When one {noun} fails", table=first_rows(columns, "failures.csv"))

    def _worst(self, goal: float | None) -> Iterator[str]:
        if self.failures is None:
            return
        curve, worst = self.curve, self.failures.iloc[0]
        if pd.isna(worst["score"]):
            yield f"If {worst['name']} fails, the model has no score."
        elif worst["loss"] > 0:
            score = self.figure(
                worst["score"], worst["score"] + worst["loss"], self.against(goal, worst["score"])
            )
            score = with_false_alarms(curve, score_text(curve, score), worst.get("false_alarms"))
            yield f"The worst to fail is {worst['name']}, whose loss alone leaves {score}."
        else:
            yield "No single failure does any harm."
