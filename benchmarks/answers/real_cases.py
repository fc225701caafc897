"""The data sets and models that ``benchmarks.answers`` measures on."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline

from fdc_tracking import Curve, Dropping, compute_curve
from fdc_tracking.data import Dataset, load_dataset

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data"
_OBJECT = {"target": "object", "exclude": "position"}
SELECTIONS: dict[str, dict[str, Any]] = {
    "digits": {},
    "breast_cancer": {},
    "zd_it_objects.csv": _OBJECT,
    "zd_it_objects_4bins.csv": {**_OBJECT, "units": "(.*)__t"},
    "reach.csv": {"target": ["vel_x", "vel_y"], "features": "u*", "groups": "trial"},
    "pm10_germany.csv": {"target": "DETH026"},
}
OTHERS: dict[str, dict[str, Any]] = {
    "iris": {},
    "wine": {},
    "penguins_raw.csv": {"target": "Species", "features": ["Culmen*", "Flipper*", "Body*"]},
    "occupancy/datatraining.txt": {"target": "Occupancy"},
}
REGRESSORS = {
    "reach.csv": Ridge(100),
    "pm10_germany.csv": make_pipeline(SimpleImputer(), Ridge()),
}
CLASSIFIERS = {
    "ridge": RidgeClassifier(),
    "shrunk LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5),
}


@dataclass(frozen=True)
class Case:
    name: str
    data: Dataset
    estimator: Any

    @property
    def n_units(self) -> int:
        return len(set(self.data.units or self.data.X.columns))

    def curve(self, sweep: type = Dropping, cv: Any = 5, **options: Any) -> Curve:
        data = self.data
        sweep = sweep(units=data.units, **options)
        return compute_curve(
            self.estimator, data.X, data.y, sweep=sweep, cv=cv, groups=data.groups, n_jobs=1
        )

    def with_columns(self, columns: np.ndarray) -> "Case":
        units = self.data.units and tuple(self.data.units[column] for column in columns)
        return replace(self, data=replace(self.data, X=self.data.X.iloc[:, columns], units=units))

    def shuffled(self, seed: int) -> "Case":
        y = np.random.default_rng(seed).permutation(self.data.y)
        return replace(self, data=replace(self.data, y=y))


def load(source: str) -> Dataset:
    path = FOLDER / source if "." in source else source
    return load_dataset(path, **(SELECTIONS | OTHERS)[source])


def reference_case(source: str) -> Case:
    """With ridge for a measurement, and plain LDA for classes."""
    lda = make_pipeline(SimpleImputer(), LinearDiscriminantAnalysis())
    return Case(source, load(source), REGRESSORS.get(source, lda))


def regularised_cases() -> list[Case]:
    cases = []
    for source in SELECTIONS:
        data = load(source)
        models = {"ridge": REGRESSORS[source]} if source in REGRESSORS else CLASSIFIERS
        cases += [Case(f"{source}, {name}", data, model) for name, model in models.items()]
    return cases
