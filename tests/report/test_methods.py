"""What a report says was done: its title, what was left out, and its methods."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fdc_tracking import Across, Dataset, NoSweep, compare, compute_curve, load_dataset, summarize
from fdc_tracking.compute.estimators import describe
from fdc_tracking.curve import Model
from fdc_tracking.report.comparisons import report_comparison
from fdc_tracking.report.curves import report_curve
from fdc_tracking.report.models import model_text, works_cited
from tests.analysis.curves import make_curve, power_law, unswept
from tests.report.reading import Page

SETTING = re.compile(r"\b(dataset|sweep|chance|cv)\.[a-z]|\b[a-z_]+=\S|max_minutes")
IRIS = load_iris(as_frame=True)


class Homemade(ClassifierMixin, BaseEstimator):
    def __init__(self, word="", depth=1):
        self.word, self.depth = word, depth


def report_of(*data, **options):
    return report_curve(summarize(compute_curve(GaussianNB(), *data, sweep=NoSweep(), **options)))


@pytest.fixture
def trials(tmp_path):
    names = [f"n{unit}__t{time}" for unit in (1, 2) for time in (0, 50, 100)]
    table = pd.DataFrame(np.random.default_rng(0).poisson(5, (60, 6)), columns=names)
    table.assign(side=["left", "right"] * 30, day=np.repeat([*"abc"], 20)).to_csv(
        tmp_path / "trials.csv", index=False
    )
    return lambda **keys: load_dataset(
        tmp_path / "trials.csv", target="side", conditions="day", units="(.*)__t(.*)", **keys
    )


@pytest.mark.parametrize(
    ("data", "title"),
    [
        (
            [load_dataset("spikes", n_neurons=3, noun="cells")],
            "direction from 3 cells (simulated data)",
        ),
        (
            [Dataset(IRIS.data, IRIS.target.to_numpy(), name="spikes")],
            "the target from 4 features (spikes)",
        ),
        ([IRIS.data, IRIS.target.rename("species")], "species from 4 features"),
        (load_iris(return_X_y=True), "the target from 4 features"),
    ],
)
def test_the_title_says_what_was_predicted_from_what(data, title):
    report = report_of(*data)
    assert report.title == f"Predicting {title}"
    assert ("simulated" in report.methods[0]) == ("simulated" in title)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, "Nothing was left out."),
        ({"features": "n1*"}, "Left out 3 columns on request: 'n2__t0', 'n2__t50', 'n2__t100'."),
        ({"exclude": "n2__t50"}, "Left out 1 column on request: 'n2__t50'."),
        ({"window": (50, 150)}, "Left out all of each trial but the time from 50 to 150."),
        ({"where": {"day": ["a", "b"]}}, "Kept only the data where day is a or b."),
    ],
)
def test_what_the_settings_leave_out_is_said(keys, said, trials):
    assert report_of(trials(**keys)).data_notes == [said]


def test_so_are_rows_that_no_fold_has_and_which_run_left_out_what(trials):
    across = report_of(trials(), cv=Across("day", train=["a"], test=["b"]))
    assert across.data_notes == ["Left out 20 rows that no fold trains or tests on."]
    runs = {"all": report_of(trials()), "one": report_of(trials(exclude="n1__t0"))}
    both = report_comparison(compare({label: each.curves[0] for label, each in runs.items()}))
    assert both.data_notes == ["one: Left out 1 column on request: 'n1__t0'."]
    assert "Nothing" not in report_curve(summarize(unswept(0.9))).data_notes[0]


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (
            make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), Ridge(10.0)),
            "ridge regression (alpha: 10), after mean imputation of missing values and "
            "standardisation of each feature",
        ),
        (Homemade("a, (b", 2), "the estimator Homemade (depth: 2; word: a, (b)"),
        (
            GridSearchCV(make_pipeline(PCA(2), SVC()), {"svc__C": [1, 10]}),
            "a cross-validated grid search (estimator: a support vector classifier, after "
            "principal component analysis (components: 2); param grid: svc__C: 1, 10)",
        ),
        (
            VotingClassifier([("a", GaussianNB()), ("b", SVC())]),
            "the estimator VotingClassifier (estimators: Gaussian naive Bayes, a support vector "
            "classifier)",
        ),
    ],
)
def test_a_model_is_told_in_words(model, text):
    assert model_text(describe(model).description) == text


def test_the_methods_of_a_comparison_tell_each_model_and_cite_what_they_use():
    models = {
        "shrunk": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        "knn": KNeighborsClassifier(3),
    }
    curves = {name: power_law(model=describe(model)) for name, model in models.items()}
    methods = " ".join(report_comparison(compare(curves, goal=0.8)).methods)
    for words in (
        "For shrunk, the model was linear discriminant analysis with automatic shrinkage",
        "For knn, the model was a k-nearest-neighbours classifier (k: 3).",
        "The goal was accuracy 0.8.",
        "90% interval is a t-interval",
        "paired t-test",
    ):
        assert words in methods
    assert not re.search(r"\w\(", methods)
    cited = set(re.findall(r"\((\w+)[\w .]*, (\d{4})\)", methods))
    listed = {re.match(r"(\w+).*?\((\d{4})\)", work).groups() for work in works_cited(methods)}
    assert cited == listed == {("Ledoit", "2004"), ("Nadeau", "2003")}


@pytest.mark.parametrize(
    "curve",
    [
        power_law(model=Model("LDA", unregularised=True), rows=300),
        make_curve([1, 64], [0.2, 0.9], baseline=None),
        unswept(0.9, baseline=0.9, class_counts=(900, 100)),
        power_law(sizes=(1, 64)),
    ],
)
def test_advice_on_settings_is_apart_from_the_notes(curve):
    report = report_curve(summarize(curve))
    assert report.advice
    assert not SETTING.search(" ".join([*report.sentences, *report.warnings]))


def test_on_the_page_it_stands_with_the_command(tmp_path):
    curve = unswept(0.9, baseline=0.9, class_counts=(900, 100))
    note = "Took 'X' as trials × units. Set dataset.transpose=true if its columns are the trials."
    curve = replace(curve, source=replace(curve.source, notes=(note,)))
    report_curve(summarize(curve)).save(tmp_path)
    sections = Page(tmp_path / "report.html").sections
    again = sections.pop("To run it again")
    assert ("scoring=balanced_accuracy" in again, note in again) == (True, True)
    assert "Took 'X' as trials × units." in sections["What was left out of the data"]
    assert not SETTING.search(" ".join(sections.values()))
