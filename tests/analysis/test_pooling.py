import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import (
    Dropping,
    Each,
    FdcError,
    NoSweep,
    Validation,
    compare,
    compute_curve,
    load_dataset,
    plot_pool,
    pool,
)

DAYS = [load_dataset("spikes", n_trials=160, n_neurons=n, seed=n) for n in (4, 6, 9, 12)]
PLAIN = [cross_val_score(GaussianNB(), day.X, day.y).mean() for day in DAYS]


def curves_of(sweep, **options):
    return [compute_curve(GaussianNB(), day, sweep=sweep, **options) for day in DAYS]


@pytest.mark.parametrize("sweep", [Dropping(draws=2), NoSweep(), Each()])
def test_the_mean_is_of_each_curve_with_all_its_features(sweep):
    pooled = pool(curves_of(sweep), by="day")
    interval = stats.t.interval(0.9, 3, np.mean(PLAIN), stats.sem(PLAIN))
    assert (pooled.mean, pooled.low, pooled.high) == pytest.approx((np.mean(PLAIN), *interval))
    assert pooled.sentences[0].startswith("The mean of 4 days is")
    labels = [text.get_text() for text in plot_pool(pooled).get_legend().get_texts()]
    assert "90% interval across days" in labels


def test_curves_with_other_sizes_are_averaged_between_them():
    first = compute_curve(GaussianNB(), DAYS[2], sweep=Dropping([2, 4, 8], 2))
    second = compute_curve(GaussianNB(), DAYS[3], sweep=Dropping([2, 6, 12], 2))
    points = pool([first, second]).points.set_index("x")
    assert points["curves"].to_dict() == {2: 2, 4: 2, 6: 2, 8: 2, 12: 1}
    expected = (first.primary.mean()[1] + second.primary.mean()[:2].mean()) / 2
    assert points.loc[4, "mean"] == pytest.approx(expected)


def test_over_a_parameter_all_curves_are_read_at_one_value():
    curves = curves_of(Validation("var_smoothing", [1e-9, 0.1, 100]))
    means = np.mean([curve.primary.mean() for curve in curves], axis=0)
    pooled = pool(curves)
    assert (pooled.x, pooled.mean) == (curves[0].x[means.argmax()], pytest.approx(means.max()))


def test_a_goal_counts_the_curves_that_reach_it():
    goal = round(float(np.median(PLAIN)), 3)
    pooled = pool(curves_of(Dropping(draws=2)), goal)
    assert pooled.members["needed"].notna().tolist() == [score > goal for score in PLAIN]
    assert pooled.sentences[1].startswith(f"2 of the 4 reach the goal of accuracy {goal}")
    missing = pooled.members["run"][pooled.members["needed"].isna()]
    assert pooled.sentences[1].endswith(f"; {' and '.join(missing)} do not.")


def test_pools_are_compared_by_a_paired_t_test_across_their_curves():
    pools = {share: pool(curves_of(NoSweep(), train_share=share)) for share in (1, 0.2)}
    found = compare({str(share): each.as_curve() for share, each in pools.items()}).ranking.iloc[1]
    plain = stats.ttest_rel(pools[0.2].members["score"], PLAIN).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(plain))


def test_curves_that_share_no_chart_are_refused():
    with pytest.raises(FdcError, match="Different scorers"):
        pool([curves_of(NoSweep(), scoring=name)[0] for name in ("accuracy", "f1_macro")])


def test_two_areas_are_drawn_as_compared_with_no_mean(ax):
    data = load_dataset("spikes", n_neurons=8)
    areas = {"front": data.X.iloc[:, :3], "back": data.X.iloc[:, 3:]}
    curves = {name: compute_curve(GaussianNB(), X, data.y) for name, X in areas.items()}
    labels = {line.get_label() for line in plot_pool(pool(curves, by="area"), ax).get_lines()}
    assert labels >= {"front", "back"}
    assert "mean" not in labels
