"""The user's own splitter, transformer, loader and scorer."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, LeaveOneGroupOut, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer
from xgboost import XGBClassifier

from tests.harness import QUICK
from tests.reference import three_classes

X, Y = load_iris(return_X_y=True)
PLAIN = ["dataset=iris", "estimator=lda", "sweep=none"]
LAB = """
    import numpy as np
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.datasets import load_wine
    from fdc_tracking import Dataset

    SHARE = 1

    def load(name="wine", first=13):
        X, y = load_wine(return_X_y=True)
        units = list("aabbccddeeffg")[:first]
        return Dataset(X[:, :first], y, name=name, groups=np.arange(178) % 3, units=units)

    def pair():
        return load_wine(return_X_y=True)

    def percent(model, X, y):
        return 100 * SHARE * model.score(X, y)

    def metric(truth, predicted):
        return 0

    class Halves:
        def split(self, X, y=None, groups=None):
            yield np.arange(0, len(X), 2), np.arange(1, len(X), 2)

    class Squared(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            self.is_fitted_ = True
            return self

        def transform(self, X):
            return X**2
"""


def test_a_splitter_gets_its_keys_and_the_seed(finished, records):
    splitter = "cv._target_=sklearn.model_selection.ShuffleSplit"
    run = finished(*PLAIN, splitter, "cv.n_splits=3", "seed=5")
    expected = cross_val_score(LDA(), X, Y, cv=ShuffleSplit(3, random_state=5))
    assert records.curve(run).primary.by_fold()[0] == pytest.approx(expected)


def test_a_transformer_can_be_swept(finished, records):
    run = finished(
        *PLAIN,
        "preprocess._target_=sklearn.preprocessing.KBinsDiscretizer",
        *("preprocess.encode=ordinal", "preprocess.strategy=uniform"),
        *("sweep=validation", "sweep.param=preprocess.n_bins", "sweep.grid=[3,9]"),
    )
    models = [
        make_pipeline(KBinsDiscretizer(n, encode="ordinal", strategy="uniform"), LDA())
        for n in (3, 9)
    ]
    expected = [cross_val_score(model, X, Y).mean() for model in models]
    assert records.curve(run).primary.mean() == pytest.approx(expected)


def test_a_loader_brings_groups_and_units_and_its_config_reruns(finished, records, own_module):
    own_module("lab", LAB)
    run = finished(
        *("dataset._target_=lab.load", "dataset.first=6", "estimator=lda", "sweep.draws=2"),
        "cv._target_=sklearn.model_selection.LeaveOneGroupOut",
    )
    curve, (features, y) = records.curve(run), load_wine(return_X_y=True)
    splits = LeaveOneGroupOut().split(features, groups=np.arange(178) % 3)
    assert (run.info.run_name, curve.names(3)) == ("lda-wine-dropping", ["a", "b", "c"])
    assert curve.primary.by_fold()[-1] == pytest.approx(
        cross_val_score(LDA(), features[:, :6], y, cv=splits)
    )
    again = finished("--config-path", records.file(run, "config.yaml"))
    pd.testing.assert_frame_equal(records.curve(again).table(), curve.table())


def test_a_preset_may_name_them_over_our_choices(finished, folder, own_module):
    own_module("lab", LAB)
    (folder / "mine" / "experiment").mkdir(parents=True)
    (folder / "mine" / "experiment" / "own.yaml").write_text(
        "# @package _global_\n"
        "dataset: {_target_: lab.pair}\ncv: {_target_: lab.Halves}\n"
        "preprocess: {_target_: lab.Squared}\nscoring: [lab.percent, accuracy]\n"
    )
    run = finished("--config-dir", "mine", "experiment=own", "estimator=lda", "sweep=none")
    features, y = load_wine(return_X_y=True)
    expected = LDA().fit(features[::2] ** 2, y[::2]).score(features[1::2] ** 2, y[1::2])
    assert run.data.metrics["percent/valid_mean"] == pytest.approx(100 * expected)


@pytest.mark.parametrize(
    "part",
    [
        "dataset._target_=lab.pair",
        "cv._target_=lab.Halves",
        "preprocess._target_=lab.Squared",
        "scoring=lab.percent",
    ],
)
@pytest.mark.stress
def test_each_counts_for_resuming(finished, own_module, part):
    command = ["estimator=lda", "sweep=none", part, "resume=true"]
    own_module("lab", LAB)
    first = finished(*command).info.run_id
    own_module("lab", LAB)
    assert finished(*command).info.run_id == first
    own_module("lab", LAB.replace("SHARE = 1", "SHARE = 1.0"))
    assert finished(*command).info.run_id != first


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("scoring=lab.metric", "make_scorer"),
        ("scoring=lab.percnt", "Did you mean 'percent'"),
        ("dataset._target_=lab.Halves", "must return (X, y) or a Dataset"),
        ("preprocess._target_=lab.Halves", "no scikit-learn transformer"),
        ("sweep._target_=lab.Halves", "lays out no points"),
        ("cv._target_=lab.Squared", "cv cannot split"),
        ("cv._target_=lab.Halves cv.folds=5", "Halves has no parameter 'folds'"),
    ],
)
def test_a_part_of_the_wrong_kind_is_refused(fdc, own_module, setting, message):
    own_module("lab", LAB)
    assert message in fdc("estimator=lda", *setting.split()).error


def test_a_column_of_weights_counts_in_fitting_and_scoring(finished, records):
    weights = np.random.default_rng(0).exponential(size=150)
    pd.DataFrame(X, columns=list("abcy")).assign(w=weights).to_csv("t.csv", index=False)
    given = ["dataset=file", "dataset.path=t.csv", "dataset.target=y", "dataset.weights=w"]
    curve = records.curve(finished(*given, "estimator=ridge", "sweep=none", "cv=kfold"))
    for fold, (train, valid) in enumerate(KFold().split(X)):
        predicted = Ridge().fit(X[train, :3], X[train, 3], weights[train]).predict(X[valid, :3])
        expected = r2_score(X[valid, 3], predicted, sample_weight=weights[valid])
        assert curve.primary.valid[0, fold, 0] == pytest.approx(expected)


def test_xgboost_is_logged_with_the_users_labels_and_names(finished, records):
    import mlflow

    features, code = three_classes()
    words = np.array(["car", "face", "kiwi"])
    table = pd.DataFrame(features, columns=["a [mV]", "b:c", "d", "e"]).assign(y=words[code])
    table.to_csv("t.csv", index=False)
    run = finished(
        *("dataset=file", "dataset.path=t.csv", "dataset.target=y", "sweep=none", "refit=true"),
        *("estimator._target_=xgboost.XGBClassifier", "estimator.n_estimators=3"),
    )
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    expected = XGBClassifier(n_estimators=3).fit(features, code).predict(features)
    assert list(model.predict(pd.read_csv("t.csv"))) == list(words[expected])
    needs = records.file(run, "model/requirements.txt").read_text()
    assert ("xgboost" in needs, "fdc-tracking" in needs) == (True, True)


def test_a_default_that_is_written_as_a_whole_number_rounds_nothing(finished, records):
    estimator = f"estimator._target_=sklearn.kernel_ridge.{KernelRidge.__name__}"
    sweep = ["sweep=validation", "sweep.param=alpha", "sweep.logspace=[-3,1,5]"]
    curve = records.curve(finished("dataset=diabetes", estimator, *sweep))
    assert curve.x == pytest.approx([0.001, 0.01, 0.1, 1, 10])


def test_the_features_and_the_filled_cells_are_printed(fdc):
    table = pd.DataFrame(X, columns=["a", "b", "c", "leak"]).assign(y=Y)
    table.loc[[3, 60, 61], "b"] = np.nan
    table.to_csv("t.csv", index=False)
    outcome = fdc(*QUICK, "dataset=file", "dataset.path=t.csv", "dataset.target=y")
    assert "Features: 'a', 'b', 'c', 'leak'." in outcome.err
    assert "Fills 3 cells" in outcome.err


@pytest.mark.stress
def test_jobs_after_an_edit_are_not_taken_for_the_new_codes(finished, records, own_module, folder):
    own_module(
        "edited",
        """
        import pathlib
        from sklearn.dummy import DummyClassifier
        from sklearn.naive_bayes import GaussianNB

        class Model(GaussianNB):
            def fit(self, X, y):
                file = pathlib.Path(__file__)
                file.write_text(file.read_text().replace("(Gaussian" + "NB)", "(DummyClassifier)"))
                return super().fit(X, y)
        """,
    )
    command = ["-m", *PLAIN, "estimator._target_=edited.Model", "seed=0,1", "resume=true"]
    finished(*command)
    own_module("edited", (folder / "edited.py").read_text())  # as a new process would load it
    ranking = pd.read_csv(records.file(finished(*command), "ranking.csv"))
    assert list(ranking["best_score"]) == pytest.approx([1 / 3] * 2)
