"""Tables and figures as files that other programs read safely."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd


def write_csv(table: pd.DataFrame, path: Path) -> None:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run this as a formula; the apostrophe is its mark for text.
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    path.parent.mkdir(parents=True, exist_ok=True)
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = pd.Series([as_text(cell) for cell in table[name]], table.index, dtype=object)
    safe.rename(columns=as_text).to_csv(path, index=False)


def write_json(content: Mapping[str, Any], path: Path) -> None:
    strict = {
        key: str(value) if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in content.items()
    }
    path.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
