"""Opening a user's file with the reader that its name calls for."""

from dataclasses import replace
from pathlib import Path

from fdc_tracking.data import limits
from fdc_tracking.data.arrays import table_of_arrays
from fdc_tracking.data.footers import without_footers
from fdc_tracking.data.settings import DatasetSettings
from fdc_tracking.data.table import DataFile, Table
from fdc_tracking.errors import DataError, cause_of, did_you_mean

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
OTHER_FORMATS = (".npy", ".pkl", ".pickle", ".h5", ".hdf5", ".nwb", ".json", ".zip", ".ods", ".rds")


def read_table(file: DataFile, selection: DatasetSettings) -> Table:
    """The file's cells. ``selection`` only helps to find the sheet, header or variables."""
    name = file.path.name
    try:
        _check_file(file.path)
        table = _read(file, selection)
    except DataError:
        raise
    except MemoryError:
        raise DataError(f"{name} does not fit in memory. {limits.WAY_OUT}") from None
    except PermissionError:
        raise DataError(f"There is no permission to read {file.path}.") from None
    except Exception as error:
        # Each library has errors of its own for a damaged file, and most are plain built-ins.
        raise DataError(
            f"{name} is cut short, damaged, or not the format that its name says "
            f"({cause_of(error)}). Fetch or save it again."
        ) from error
    if not len(table.rows):
        raise DataError(f"{name} has a header but no rows of data.")
    return replace(table, missing=file.missing)


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder. Set dataset.path to one file.")
    if not path.exists():
        siblings = sorted(other.name for other in path.parent.glob("*.*") if other.is_file())
        hint = did_you_mean(path.name, siblings) if siblings else "Check dataset.path."
        raise DataError(f"There is no file {path}. {hint}")
    if path.is_file() and path.stat().st_size == 0:
        raise DataError(f"{path.name} is empty.")
    limits.check_bytes(path.name, path.stat().st_size)


def _read(file: DataFile, selection: DatasetSettings) -> Table:
    # Readers are imported when needed: most runs use one of them, or none.
    name, suffix = file.path.name, file.path.suffix.lower()
    if suffix in WORKBOOKS:
        from fdc_tracking.data.workbook import read_workbook

        return without_footers(read_workbook(file, selection))
    if file.sheet is not None:
        raise DataError(f"{name} is not a workbook, so it has no sheets. Remove dataset.sheet.")
    if suffix in (".parquet", ".pq"):
        from fdc_tracking.data.parquet import read_parquet

        return read_parquet(file)
    if suffix == ".npz":
        from fdc_tracking.data.npz import read_npz

        return table_of_arrays(name, read_npz(file), selection, first=0)
    if suffix == ".mat":
        from fdc_tracking.data.matlab import read_matlab

        return table_of_arrays(name, read_matlab(file), selection, first=1)
    if suffix in OTHER_FORMATS:
        raise DataError(
            f"{name}: {suffix} files are not read. Save it as CSV, xlsx, Parquet, npz or mat."
        )
    from fdc_tracking.data.delimited import read_delimited

    return without_footers(read_delimited(file, selection))
