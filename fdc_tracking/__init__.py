"""Feature-dropping curves and their kin, for any scikit-learn estimator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fdc_tracking.wording import Displayed as _Displayed

__version__ = "0.3.0"

if TYPE_CHECKING:
    from fdc_tracking.api import compute_curve
    from fdc_tracking.app.hydra.jobs import run as run
    from fdc_tracking.app.run import Result as Result
    from fdc_tracking.classifiers import MaxCorrelationClassifier, PoissonBayes, PoissonNB
    from fdc_tracking.compute.fitting import Refitter
    from fdc_tracking.compute.problem import Problem
    from fdc_tracking.compute.problem.folds import Across
    from fdc_tracking.compute.sweeps import (
        CellPlan,
        Dropping,
        Each,
        Elimination,
        Forward,
        Learning,
        NoSweep,
        Outage,
        Time,
        TimeByTime,
        Validation,
    )
    from fdc_tracking.curve import Axis, Curve
    from fdc_tracking.data import Dataset, load_dataset
    from fdc_tracking.data.recordings.arrays import Recording
    from fdc_tracking.decoders import RidgeClassifierGCV, RidgeGCV
    from fdc_tracking.errors import FdcError
    from fdc_tracking.pca import SelectivePCA
    from fdc_tracking.plotting import plot_comparison, plot_curve, plot_pool
    from fdc_tracking.report.comparisons import Comparison, compare
    from fdc_tracking.report.curves import Summary, summarize
    from fdc_tracking.report.pools import Pool, pool
    from fdc_tracking.report.reporters import Reporter
    from fdc_tracking.visualizer import DroppingCurve, dropping_curve

# Names are loaded on first use, so that `fdc --help` does not wait for scikit-learn.
_HOMES = {
    "Across": "compute.problem.folds",
    "Axis": "curve",
    "CellPlan": "compute.sweeps",
    "Comparison": "report.comparisons",
    "Curve": "curve",
    "Dataset": "data",
    "Dropping": "compute.sweeps",
    "DroppingCurve": "visualizer",
    "Each": "compute.sweeps",
    "Elimination": "compute.sweeps",
    "FdcError": "errors",
    "Forward": "compute.sweeps",
    "Learning": "compute.sweeps",
    "MaxCorrelationClassifier": "classifiers",
    "NoSweep": "compute.sweeps",
    "Outage": "compute.sweeps",
    "PoissonBayes": "classifiers",
    "PoissonNB": "classifiers",
    "Pool": "report.pools",
    "Problem": "compute.problem",
    "Recording": "data",
    "Refitter": "compute.fitting",
    "Reporter": "report.reporters",
    "Result": "app.run",
    "RidgeClassifierGCV": "decoders",
    "RidgeGCV": "decoders",
    "SelectivePCA": "pca",
    "Summary": "report.curves",
    "Time": "compute.sweeps",
    "TimeByTime": "compute.sweeps",
    "Validation": "compute.sweeps",
    "compare": "report.comparisons",
    "compute_curve": "api",
    "dropping_curve": "visualizer",
    "load_dataset": "data",
    "plot_comparison": "plotting",
    "plot_curve": "plotting",
    "plot_pool": "plotting",
    "pool": "report.pools",
    "run": "app.hydra.jobs",
    "summarize": "report.curves",
}
# Without ``run`` and its ``Result``, so that a star import loads neither MLflow nor Hydra.
__all__ = [
    "Across",
    "Axis",
    "CellPlan",
    "Comparison",
    "Curve",
    "Dataset",
    "Dropping",
    "DroppingCurve",
    "Each",
    "Elimination",
    "FdcError",
    "Forward",
    "Learning",
    "MaxCorrelationClassifier",
    "NoSweep",
    "Outage",
    "PoissonBayes",
    "PoissonNB",
    "Pool",
    "Problem",
    "Recording",
    "Refitter",
    "Reporter",
    "RidgeClassifierGCV",
    "RidgeGCV",
    "SelectivePCA",
    "Summary",
    "Time",
    "TimeByTime",
    "Validation",
    "compare",
    "compute_curve",
    "dropping_curve",
    "load_dataset",
    "plot_comparison",
    "plot_curve",
    "plot_pool",
    "pool",
    "summarize",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]


_Displayed._as_html = lambda result: import_module(f"{__name__}.plotting").as_html(result)
