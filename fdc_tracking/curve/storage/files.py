"""Writing a curve into a folder, and reading one of any released format."""

import json
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from fdc_tracking.curve.curve import Curve
from fdc_tracking.curve.facts import Failure, Final
from fdc_tracking.curve.scores import Scores, Shuffles
from fdc_tracking.curve.storage.cells import cells_of_table, table_of_cells
from fdc_tracking.curve.storage.description import Description
from fdc_tracking.curve.storage.migrations import SUMMARY_FILE, migrated
from fdc_tracking.curve.subsets import Subsets
from fdc_tracking.errors import StoreError, cause_of

DESCRIPTION_FILE = "curve.json"
SCORES_FILE = "scores.parquet"
TABLES_FOLDER = "tables"
ALL_FILES = (DESCRIPTION_FILE, SCORES_FILE, TABLES_FOLDER, SUMMARY_FILE)  # that reading may use


def write_curve_files(curve: Curve, folder: Path) -> None:
    table_of_cells(curve).to_parquet(folder / SCORES_FILE, index=False)
    for number, table in enumerate(curve.tables.values()):
        (folder / TABLES_FOLDER).mkdir(exist_ok=True)
        table.to_parquet(_table_file(folder, number), index=False)
    description = Description.of(curve).model_dump_json()
    (folder / DESCRIPTION_FILE).write_text(description + "\n", encoding="utf-8")


def read_curve_files(folder: Path) -> Curve:
    file = DESCRIPTION_FILE
    try:
        text = (folder / file).read_text(encoding="utf-8")
        stored = Description.model_validate(migrated(json.loads(text), folder))
        file = SCORES_FILE
        train, valid = cells_of_table(pd.read_parquet(folder / file), stored)
        file = f"a file in {TABLES_FOLDER}/"
        tables = {n: pd.read_parquet(_table_file(folder, i)) for i, n in enumerate(stored.tables)}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise StoreError(
            f"{file} is missing or damaged ({_fault(error)}). Restore it as the run wrote it."
        ) from error
    return Curve(
        kind=stored.kind,
        axis=stored.axis,
        x=stored.x,
        scores={
            scorer.metric.name: Scores(
                scorer.metric,
                train[i],
                valid[i],
                scorer.baseline,
                Shuffles(**dict(scorer.shuffles)) if scorer.shuffles else None,
            )
            for i, scorer in enumerate(stored.scorers)
        },
        model=stored.model,
        rows=stored.rows,
        subsets=Subsets(**dict(stored.subsets)) if stored.subsets else None,
        failures=tuple(Failure(**dict(failure)) for failure in stored.failures),
        evaluation=stored.evaluation,
        final=Final(**dict(stored.final)) if stored.final else None,
        tables=tables,
        source=stored.source,
        goal=stored.goal,
        select=stored.select,
    )


def _table_file(folder: Path, number: int) -> Path:
    """By number, since a name is the user's text and could be a path."""
    return folder / TABLES_FOLDER / f"{number}.parquet"


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return cause_of(error).removeprefix("ValueError: ")
