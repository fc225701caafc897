"""Loading a dataset, from keywords in Python or from the typed settings of a config."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal

from fdc_tracking.data.dataset import Dataset, with_recipe
from fdc_tracking.data.settings import DATASETS, FILE, DatasetSettings, FileSettings
from fdc_tracking.errors import ConfigError, DataError
from fdc_tracking.sections import read_choice

if TYPE_CHECKING:
    from fdc_tracking.data.recordings.recording import Recording

OneOrMore = str | Iterable[str] | None
OF_FILES = ("format", "sheet", "names", "transpose", "axes", "rate", "signal", "combine")


def load_dataset(
    path: "str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Recording",
    *,
    target: OneOrMore | EllipsisType = ...,
    features: OneOrMore = None,
    exclude: OneOrMore = (),
    groups: str | None = None,
    groups_from: str | None = None,
    weights: str | None = None,
    units: str | None = None,
    max_gaps: float = 0.5,
    missing: float | str | Iterable[float | str] | None = None,
    format: str | None = None,
    sheet: str | None = None,
    encoding: OneOrMore = None,
    names: OneOrMore = None,
    transpose: bool = False,
    axes: OneOrMore = None,
    where: Mapping[str, Any] | None = None,
    conditions: OneOrMore = (),
    noun: str | None = None,
    rate: float | None = None,
    events: str | os.PathLike[str] | None = None,
    signal: str | None = None,
    trials: str | None = None,
    align: str | None = None,
    window: Sequence[float] | None = None,
    bin: float | None = None,
    measures: str | Iterable[str | Callable[..., Any]] | None = None,
    bands: Iterable[Sequence[float]] | None = None,
    lags: int | Sequence[int] = 0,
    circular: Literal["degrees", "radians", False] | None = None,
    combine: Literal["rows", "pseudo"] | None = None,
    pseudo_trials: int | None = None,
    seed: int = 0,
    **simulation: int,
) -> Dataset:
    """Read a file or a bundled set, and give each column its part.

    The keywords are the ``dataset`` keys of the command line.

    Parameters
    ----------
    path : str, Path, list of them, or Recording
        A file, a glob or a list, a :class:`Recording`, or one of ``"digits"``, ``"iris"``,
        ``"wine"``, ``"breast_cancer"``, ``"diabetes"`` and ``"spikes"``.
    target : str, list of str or None
        The columns to predict. By default a file has none, and a bundled set has its own.
    features : str or list of str, optional
        Names or globs. By default, every numeric column that holds a measurement. An exact name
        wins; otherwise case and spacing do not matter. One that matches nothing is an error.
    exclude : str or list of str, optional
        Names or globs of columns that are no features.
    groups : str, optional
        A column whose rows stay on one side of every split.
    groups_from : str, optional
        A regular expression whose first group finds the group in that column's text:
        ``"(.*)_"`` puts ``S01_1`` and ``S01_2`` in ``S01``.
    weights : str, optional
        A column of row weights: finite, not negative and not all zero. It is never a feature.
    units : str, optional
        A regular expression whose first group finds the unit in a column's name. A second
        group finds the start of its time bin. A column that does not match is a unit of its own.
    max_gaps : float, default=0.5
        A column with a larger share of missing values is left out, unless ``features`` names it.
    missing : number, str or list of them, optional
        The codes that stand for a missing value. ``[]`` says that there are none.
    format : str, optional
        The format, where the file's name does not tell it, such as ``"libsvm"``.
    sheet : str, optional
        The sheet of a workbook, where several have numbers and the target.
    encoding : str or list of str, optional
        Encodings to try in place of UTF-8, UTF-16 and Windows-1252.
    names : list of str, optional
        The names of the columns, for a file without a header.
    transpose : bool, default=False
        Whether the file has a column per trial.
    axes : list of str, optional
        The order of a 3-D array's axes, such as ``["units", "bins", "trials"]``.
    where : dict, optional
        A value, or a list of them, for each name. Only the trials, units or files that have one
        of the values are kept. ``{"min": 25, "max": 40}`` is a range, without its end.
    conditions : str or list of str, optional
        Columns that describe the trials. They go to ``Dataset.conditions``, and are no features.
        The command's ``cv=across`` adds its own column.
    noun : str, optional
        What reports call the features or units, in the plural.
    rate : float, optional
        In Hz. It says that a table's rows are samples, or gives the rate of a Phy folder.
    events : str or Path, optional
        A table of trials for a recording, in seconds. A glob gives one to each of several.
    signal : str, optional
        The table of units or the sampled series, in an NWB file that has several.
    trials : str, optional
        The table of intervals in an NWB file. By default, the one that has the target.
    align : str, optional
        The trials' column of times from which ``window`` counts. By default, their start.
    window : (float, float), optional
        The part of each trial to use, without its end. For a recording it is in seconds.
    bin : float, optional
        The length of a time bin, in the same unit.
    measures : list, optional
        Of each window of samples: ``"mean"``, ``"log_std"``, ``"log_length"``, or a function from
        one channel's samples to a number. By default all three for a table, and else the mean.
    bands : list of (float, float), optional
        In Hz, without the upper edge. Each gives the logarithm of its mean power.
    lags : int or list of int, default=0
        How many previous rows of each feature to add, or which. Negative ones are later rows.
    circular : {"degrees", "radians", False}, optional
        Whether the target is an angle. By default, only an NWB compass direction is.
    combine : {"rows", "pseudo"}, optional
        Whether several files are stacked, or joined into a pseudo-population.
    pseudo_trials : int, optional
        The trials per class that a pseudo-population takes. By default, as many as every file has.
    seed : int, default=0
        Of a pseudo-population, or of ``"spikes"``.
    **simulation : int
        For ``"spikes"``: ``n_trials``, ``n_neurons`` and ``n_classes``.

    Returns
    -------
    Dataset
        Its ``notes`` say what was left out.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from fdc_tracking.data import load_dataset
    >>> rows = ["trial,n1,n2,stimulus", "1,4,7,car", "2,9,3,face", "3,5,8,car"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "trials.csv")
    ...     _ = path.write_text("\\n".join(rows))
    ...     data = load_dataset(path, target="stimulus")
    >>> list(data.X.columns), data.y.tolist()
    (['n1', 'n2'], ['car', 'face', 'car'])
    >>> data.notes
    ("Left out row counters: 'trial'.",)
    """
    given, defaults = dict(locals()), load_dataset.__kwdefaults__ or {}
    keys = {key: given[key] for key, default in defaults.items() if given[key] is not default}
    from fdc_tracking.data.recordings.recording import Recording

    if isinstance(events, os.PathLike):
        keys["events"] = os.fspath(events)
    source = {"name": "file", "path": "recording"} if isinstance(path, Recording) else _source(path)
    settings = read_choice("dataset", DATASETS, keys | simulation | source)
    if isinstance(path, Recording) and isinstance(settings, FileSettings):
        return _read_recording(settings, path)
    return read_dataset(settings)


def _read_recording(settings: FileSettings, recording: "Recording") -> Dataset:
    from fdc_tracking.data.assembly import assemble, prepared
    from fdc_tracking.data.formats import recording_table

    for key in OF_FILES:
        if getattr(settings, key):
            raise ConfigError(f"{key} is for files, and not for a Recording. Remove it.")
    table = prepared(settings, settings.file.name, recording_table(settings, recording))
    return with_recipe(assemble(table, settings), settings)


def read_dataset(settings: DatasetSettings, folder: Path = Path()) -> Dataset:
    """Return the dataset that ``settings`` describe. A relative path starts at ``folder``."""
    # Imported here, so that checking a config does not wait for pandas.
    from fdc_tracking.data.assembly import assemble, prepared
    from fdc_tracking.data.files import read_files

    if isinstance(settings, FileSettings):
        return with_recipe(read_files(settings, folder), settings)
    return with_recipe(assemble(prepared(settings, settings.name), settings), settings)


def values_of(settings: DatasetSettings, name: str, folder: Path = Path()) -> list[str]:
    """Return the values of ``file``, or of a column of trials or of units, that ``where`` keeps.

    They are in natural order, and spelled so that ``where[name] = value`` keeps just that one.
    """
    from fdc_tracking.data.assembly import values_kept
    from fdc_tracking.data.files import names_several, sources_of
    from fdc_tracking.data.where import in_order, of_all_files

    sources: Mapping[str, DatasetSettings] = {settings.name: settings}
    if isinstance(settings, FileSettings):
        sources = sources_of(settings, folder)
    where = next(iter(sources.values())).where
    if name == FILE and isinstance(settings, FileSettings):
        if not names_several(settings, folder):
            with suppress(DataError):  # a single file may have a column of its own so called
                return in_order(values_kept(sources, where, name).popitem()[1][1])
        return in_order(list(values_kept(sources, where)))
    kept = values_kept(sources, where, name).values()
    if not (values := of_all_files(values for _, values in kept)):
        raise DataError(f"The column {name!r} has no values. Name another.")
    return values


def _source(path: Any) -> dict[str, Any]:
    if isinstance(path, list | tuple | Iterator):
        path = list(path)
        if all(isinstance(each, str | os.PathLike) for each in path):
            return {"name": "file", "path": tuple(map(os.fspath, path))}
    if not isinstance(path, str | os.PathLike):
        raise ConfigError(
            f"dataset.path should be a file or a bundled set's name, not {type(path).__name__}. "
            "For data in memory, use Dataset(X, y), or one Recording."
        )
    if isinstance(path, str) and path.isidentifier():
        bundled = DATASETS.keys() - {"file"}
        if path in bundled:
            return {"name": path}
        if not Path(path).exists() and (near := get_close_matches(path, bundled)):
            raise DataError(f"There is no file or bundled set {path!r}. Did you mean {near[0]!r}?")
    return {"name": "file", "path": os.fspath(path)}
