"""Whether the answers about several files hold: pseudo-populations, and means across curves."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.naive_bayes import GaussianNB

from benchmarks.answers.shuffles import noise
from benchmarks.answers.simulators import SHRUNK, neurons
from fdc_tracking import Curve, Dataset, Dropping, Time, compare, compute_curve, pool, summarize
from fdc_tracking.analysis.intervals import HalfWidths
from fdc_tracking.data.pseudo import pseudo_population

SEEDS = range(100)  # the method was tuned on seeds from 1000
FILES, UNITS, TRIALS = 4, 3, 40  # the last two in each file, and trials of each of two classes
EFFECT = 0.5
SESSIONS, ROWS = 6, 200


def population(
    seed: int, taken: int, effect: float = 0, memory: float = 0, block: int = 0, units: int = UNITS
) -> Curve:
    """Each draw takes ``taken`` trials per class, which come at random or in turns of ``block``."""
    rng, files = np.random.default_rng(seed), {}
    for file in range(FILES):
        y = (np.arange(2 * TRIALS) // block if block else rng.permutation(2 * TRIALS)) % 2
        X = pd.DataFrame(noise(rng, len(y), units, memory) + effect * y[:, None])
        files[str(file)] = Dataset(X, y)
    data = pseudo_population(files, name="simulated", trials=taken, seed=seed)
    return compute_curve(GaussianNB(), data, sweep=Dropping([FILES * units], draws=10), n_jobs=1)


def true_score(training_rows: int) -> float:
    """The expected accuracy on new trials, as a mean over many plain fits."""
    rng, y, columns = np.random.default_rng(0), np.arange(1000) % 2, FILES * UNITS

    def fresh(rows: int) -> tuple[np.ndarray, np.ndarray]:
        return rng.standard_normal((rows, columns)) + EFFECT * y[:rows, None], y[:rows]

    fits = (GaussianNB().fit(*fresh(training_rows)) for _ in range(1000))
    return float(np.mean([model.score(*fresh(len(y))) for model in fits]))


def pseudo(seeds: range = SEEDS) -> None:
    print(f"Of {len(seeds)} pseudo-populations without signal, said to beat chance (0.1 at most)")
    many = partial(population, taken=TRIALS, units=50)
    for name, case in {
        "half of the trials": partial(population, taken=TRIALS // 2),
        "all trials": partial(population, taken=TRIALS),
        "AR 0.15, two blocks": partial(many, memory=0.15, block=TRIALS),
        "AR 0.5, eight blocks": partial(many, memory=0.5, block=TRIALS // 4),
    }.items():
        print(f"  {name:<24}{np.mean([summarize(case(seed)).beats_chance for seed in seeds]):.3f}")
    found = [summarize(many(seed, effect=0.3, block=TRIALS)).beats_chance for seed in seeds]
    print(f"With signal, in two blocks without drift: found {np.mean(found):.3f}")
    print("With signal: found; the interval holds (0.87); equals are told apart (0.05 at most)")
    for taken in (TRIALS // 4, TRIALS):
        curves = [population(seed, taken, EFFECT) for seed in seeds]
        truth = true_score(curves[0].rows.train_sizes[0])
        found = [summarize(curve).beats_chance for curve in curves]
        misses = np.abs([curve.primary.mean() - truth for curve in curves])
        reaches = np.array([HalfWidths.on_new_trials(curve).interval for curve in curves])
        pairs = ({"a": a, "b": b} for a, b in zip(curves, [*curves[1:], curves[0]], strict=True))
        told = [compare(pair).ranking["verdict"].iloc[1] == "worse" for pair in pairs]
        shares = (f"{np.mean(each):.3f}" for each in (found, misses <= reaches, told))
        widths = f"(± {np.median(reaches):.3f}, where {np.quantile(misses, 0.9):.3f} would do)"
        print(f"  {taken} of {TRIALS} trials, truly {truth:.3f}:", *shares, widths)


def session(rng: np.random.Generator) -> Curve:
    """One column, whose effect differs from session to session."""
    y = rng.permutation(ROWS) % 2
    X = rng.standard_normal((ROWS, 1)) + _effects(rng, 1) * y[:, None]
    return compute_curve(GaussianNB(), X, y, sweep=Dropping([1], draws=1), n_jobs=1)


def _effects(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.lognormal(0.3, 0.4, count)


def pools(seeds: range = SEEDS) -> None:
    # With one column and this many rows, the model is all but the best one.
    truth = norm.cdf(_effects(np.random.default_rng(0), 10**6) / 2).mean()
    streams = map(np.random.default_rng, seeds)
    pooled = [pool([session(rng) for _ in range(SESSIONS)]) for rng in streams]
    held = np.mean([each.low <= truth <= each.high for each in pooled])  # type: ignore[operator]
    print(f"Of {len(seeds)} means of {SESSIONS} sessions, the interval holds (0.87): {held:.3f}")


def time_courses(seed: int, effect: float = 0) -> list[Curve]:
    """Six sessions of 60 trials and 40 bins, with the effect in five of the bins."""
    rng, times, curves = np.random.default_rng(seed), np.tile(np.arange(40), 2), []
    for _ in range(SESSIONS):
        y = rng.permutation(60) % 2
        X = rng.standard_normal((60, len(times))) + effect * np.outer(y, times // 5 == 4)
        curves.append(
            compute_curve(GaussianNB(), Dataset(X, y, times=times), sweep=Time(), n_jobs=1)
        )
    return curves


def courses(seeds: range = SEEDS) -> None:
    print(f"Of {len(seeds)} pools of time courses: beat chance; name a time without signal")
    for effect in (0, 0.7):
        pooled = [pool(time_courses(seed, effect), by="file") for seed in seeds]
        wrong = [any(not effect or t // 5 != 4 for t in each.clear_times) for each in pooled]  # type: ignore[operator]
        found = np.mean([each.beats_chance for each in pooled])
        print(f"  effect {effect:<6}{found:.2f} {np.mean(wrong):.2f}")


def two_areas(seed: int, sizes: tuple[int, int], tuning: float = 1) -> dict[str, Curve]:
    """Neurons of one population on 240 trials. The second area has ``tuning`` times the depth."""
    rng, depth = np.random.default_rng(seed), 0.3 * np.repeat([1, tuning], sizes)
    X, y = neurons(rng, sum(sizes), depth)(240)
    parts = zip("ab", np.split(X, [sizes[0]], axis=1), strict=True)
    return {name: compute_curve(SHRUNK, part, y, n_jobs=1) for name, part in parts}


def areas(seeds: range = SEEDS) -> None:
    print(f"Of {len(seeds)} pairs of areas: any verdict (0.08 at most); twice the tuning is found")
    for sizes in ((100, 32), (20, 20), (100, 50)):
        equal, unequal = ([compare(two_areas(s, sizes, t)) for s in seeds] for t in (1, 2))
        false = np.mean([each.ranking["verdict"][1] != "no clear difference" for each in equal])
        found = np.mean([each.outcomes.get("a") == "worse" for each in unequal])
        print(f"  {sizes[0]:3} against {sizes[1]}: {false:.2f} {found:.2f}")
