import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from fdc_tracking import DroppingCurve, dropping_curve

X, Y = load_iris(return_X_y=True)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_the_first_example_of_yellowbrick_runs_without_a_screen():
    X, y = load_digits(return_X_y=True)
    visualizer = DroppingCurve(SVC(), draws=1)
    ax = visualizer.fit(X, y).show()
    assert list(visualizer.feature_sizes_) == [7, 21, 36, 50, 64]
    assert visualizer.valid_scores_mean_[-1] == pytest.approx(0.963284, abs=5e-7)
    assert any(np.array_equal(line.get_ydata(), visualizer.valid_scores_mean_) for line in ax.lines)


@pytest.mark.parametrize("cv", [3, StratifiedKFold(3), StratifiedKFold(3).split(X, Y)])
def test_scores_are_sizes_by_folds(cv):
    fitted = dropping_curve(GaussianNB(), X, Y, [2, 4], cv=cv, scoring=get_scorer("f1_macro"))
    expected = cross_validate(GaussianNB(), X, Y, cv=3, scoring="f1_macro", return_train_score=True)
    for ours, theirs in [("valid", "test_score"), ("train", "train_score")]:
        assert getattr(fitted, f"{ours}_scores_").shape == (2, 3)
        assert getattr(fitted, f"{ours}_scores_")[1] == pytest.approx(expected[theirs])
        assert getattr(fitted, f"{ours}_scores_mean_")[1] == pytest.approx(expected[theirs].mean())
        assert getattr(fitted, f"{ours}_scores_std_")[1] == pytest.approx(expected[theirs].std())


def test_random_state_is_an_int_a_state_or_the_global_one():
    def rankings(random_state):
        fitted = DroppingCurve(GaussianNB(), random_state=random_state).fit(X, Y)
        return fitted.curve_.subsets.rankings.tolist()

    np.random.seed(5)  # noqa: NPY002
    assert rankings(None) == rankings(np.random.RandomState(5)) != rankings(None)
    assert rankings(0)[0] == list(np.argsort(-np.random.default_rng(0).standard_normal(4)))


def test_it_draws_on_the_given_axes_and_saves_at_the_given_size(tmp_path):
    ax = pyplot.subplots()[1]
    visualizer = DroppingCurve(GaussianNB(), ax, logx=True, title="Iris", size=(800, 500))
    assert visualizer.fit(X, Y).show(tmp_path / "curve.png") is visualizer.ax is ax
    assert ax.get_xscale() == "log"
    assert "Iris" in [ax.get_title(place) for place in ("left", "center")]
    assert pyplot.imread(tmp_path / "curve.png").shape[:2] == (500, 800)


def test_fitting_again_replaces_the_drawing():
    visualizer = DroppingCurve(GaussianNB(), random_state=0)
    assert len(visualizer.fit(X, Y).ax.lines) == len(visualizer.fit(X, Y).ax.lines)


def test_params_come_back_as_given_and_open_no_figure():
    visualizer = clone(DroppingCurve(SVC(C=2), cv=3, pre_dispatch=4))
    params = visualizer.get_params()
    assert params.items() >= {"cv": 3, "pre_dispatch": 4, "ax": None, "estimator__C": 2}.items()
    assert "cv=3" in repr(visualizer)
    assert pyplot.get_fignums() == []
    with pytest.raises(NotFittedError):
        visualizer.show()


def test_figure_name_and_title_work_as_in_yellowbrick():
    figure = pyplot.figure()
    visualizer = DroppingCurve(GaussianNB(), draws=1, fig=figure, force_model=True)
    assert clone(visualizer).get_params()["force_model"] is True
    visualizer.fit(X, Y)
    assert visualizer.fig is visualizer.ax.figure is figure
    assert visualizer.name == visualizer.ax.get_title() == "GaussianNB"
    visualizer.set_title("$1 a trial")
    assert visualizer.show().get_title() == "$1 a trial"

    own = DroppingCurve(GaussianNB(), draws=1)
    own.name = "Bayes"
    assert own.fit(X, Y).fig.axes[0].get_title() == "Bayes"
