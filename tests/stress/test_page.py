"""``report.html`` in a real browser, with the network off."""

import base64
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from playwright.sync_api import sync_playwright

from fdc_tracking import (
    Dataset,
    Each,
    Elimination,
    Forward,
    Learning,
    NoSweep,
    Outage,
    Reporter,
    Time,
    TimeByTime,
    Validation,
    compare,
    compute_curve,
    load_dataset,
    pool,
    summarize,
)
from fdc_tracking.report.comparisons import report_comparison
from fdc_tracking.report.curves import report_curve
from fdc_tracking.report.pools import report_pool
from tests.analysis.curves import make_curve, power_law, unswept

CHROMIUM = shutil.which("chromium")
SCRIPT = "<script>alert(1)</script>"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
FACTS = """() => ({
    width: document.documentElement.scrollWidth,
    drawn: [...document.images].map(image => image.naturalWidth > 0 && image.width <= 360),
    scripts: document.scripts.length,
})"""
# The text of each element that is shown, with its size in pixels.
TEXTS = """() => [...document.body.querySelectorAll("*")]
    .filter(each => each.checkVisibility() && each.textContent.trim())
    .flatMap(each => [...each.childNodes].some(node => node.data?.trim()) ? [null, "::before"].map(
        part => [each.textContent, parseFloat(getComputedStyle(each, part).fontSize)]) : [])"""
# The cells whose text is not wholly within the cell, and the cell within the page's column.
CLIPPED = """() => [...document.querySelectorAll("td, th")].filter(cell => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    const [text, own, all] = [range, cell, document.querySelector("main")].map(
        each => each.getBoundingClientRect());
    if (!cell.checkVisibility()) return cell.tagName == "TD" && cell.textContent;
    return text.right > own.right + 1 || own.right > all.right + 1 || own.left < all.left - 1;
}).map(cell => cell.textContent)"""
# The cells that neither stand beneath their header nor have it beside them.
UNLABELLED = """() => [...document.querySelectorAll("td")].filter(cell => {
    const head = cell.closest("table").rows[0].cells[cell.cellIndex];
    const [above, own] = [head, cell].map(each => each.getBoundingClientRect().left);
    if (head.checkVisibility()) return Math.abs(above - own) > 1;
    const beside = getComputedStyle(cell, "::before").content;
    return cell.textContent && !beside.includes(head.textContent);
}).map(cell => cell.textContent)"""
UNEXPLAINED = """() => [...document.querySelectorAll("th")].filter(head => {
    const term = [...head.closest("section").querySelectorAll("dt")]
        .find(term => term.textContent == head.textContent);
    const said = term?.parentNode.querySelector("dd").innerText;
    const cells = [...head.closest("table").rows].map(row => row.cells[head.cellIndex].textContent);
    return !said || cells.includes("-") && !said.includes("dash")
        || cells.includes("1=") && !said.includes("=");
}).map(head => head.textContent)"""
IMAGES = """() => [...document.images].map(image => ({
    uri: image.currentSrc,
    width: image.getBoundingClientRect().width,
    isWhole: image.getBoundingClientRect().right <= innerWidth,
    hasCue: /Scroll sideways/.test(image.closest("section").innerText),
}))"""
# A figure's texts at the width that it is shown: size times scale, and the corners of the letters.
DRAWN = """([source, width]) => {
    document.body.style.margin = 0;
    const parsed = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    document.body.replaceChildren(parsed);
    const svg = document.querySelector("svg");
    svg.style = `display: block; width: ${width}px; height: auto`;
    const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim());
    return [svg.getBoundingClientRect().height, texts.map(text => {
        const matrix = text.getScreenCTM(), box = text.getBBox(), spare = 0.15 * box.height;
        const parts = text.children.length ? [...text.children] : [text];
        const size = Math.min(...parts.map(part => parseFloat(getComputedStyle(part).fontSize)));
        const [top, bottom] = [box.y + spare, box.y + box.height - spare];
        const corners = [[0, top], [1, top], [1, bottom], [0, bottom], [0, top]].map(
            ([side, y]) => new DOMPoint(box.x + side * box.width, y).matrixTransform(matrix));
        const scale = Math.hypot(matrix.a, matrix.b);
        return [text.textContent, size * scale, corners.map(corner => [corner.x, corner.y])];
    })];
}"""
NAMES = [
    f"{place}_monitoring_station_PM10" for place in ("Wanshouxigong", "Aotizhongxin", "Dongsi")
]
NAMES += ["Guanyuan", "x", "Nongzhanguan roadside (hourly mean)"]
RUNS = [f"estimator=logistic_regression, preprocess=standardize, C={c}" for c in (0.01, 1, 100)]
SPREAD = {"by_fold": [-0.02, 0.02, -0.01, 0.01, 0], "by_draw": np.linspace(-0.04, 0.04, 11)}
SHUFFLES = {"name": "permute", "draws": 19}

pytestmark = [
    pytest.mark.stress,
    pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH"),
]


class Own(Reporter):
    def tables(self):
        return {"own": pd.DataFrame({name: [np.pi, np.nan] for name in NAMES})}

    def figures(self):
        def draw(ax):
            ax.semilogy(["first condition", "second condition", "third condition"], [1, 50, 9000])
            ax.legend(["a line of mine"], fontsize=5)

        return {"own": draw}


def stations(classes=None, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 6))
    y = pd.Series(
        X @ [3, 2, 1, 0.5, 0, 0] + rng.normal(size=200), name="PM10_at_the_reference_site"
    )
    if classes:
        y = pd.qcut(y, classes, [f"pollution level number {n}" for n in range(classes)]).astype(str)
    return Dataset(pd.DataFrame(X, columns=NAMES), y, noun="stations")


def over_time(sweep):
    rng, times, y = np.random.default_rng(0), np.arange(-200, 600, 100), np.arange(60) % 2
    X = (rng.normal(size=(60, 3, 8)) + np.outer(y, times > 0)[:, None]).reshape(60, -1)
    data = Dataset(X, y, units=np.arange(3).repeat(8), times=np.tile(times, 3), time_unit="ms")
    scoring = {"share of trials that were decoded rightly": "accuracy"}
    return compute_curve("lda", data, sweep=sweep, cv=3, scoring=scoring, chance=SHUFFLES)


def decoded_trace():
    wave = np.sin(np.arange(300)[:, None] / [7, 11])
    X = wave + np.random.default_rng(0).normal(0, 0.2, wave.shape)
    return compute_curve("ridge", X, pd.DataFrame(wave, columns=NAMES[:2]), sweep=NoSweep())


def many_features():
    rng, y = np.random.default_rng(0), np.arange(90) % 2
    X = pd.DataFrame(rng.normal(size=(90, 34)) + np.outer(y, np.linspace(0, 1, 34)))
    return compute_curve("lda", X.add_prefix("probe_A_hippocampus_CA1_"), y, sweep=Each(), cv=3)


def with_own_reporter():
    curve = make_curve([1, 2], [0.8, 0.9], kind="validation", **SPREAD)
    return replace(curve, axis=replace(curve.axis, reporter=Own))


def curves(tops, **options):
    sizes = np.array([1, 2, 4, 8, 16, 32])
    return {
        run: make_curve(sizes.tolist(), top - 0.6 / sizes, **SPREAD, **options)
        for run, top in zip([*RUNS, "knn"], tops, strict=False)
    }


def grid():
    cells = [
        (c, gamma) for c in (0.001, 1, 1000) for gamma in (1e-05, 0.0001, 0.001, 0.01, "scale")
    ]
    runs = {
        f"C={c}, gamma={gamma}": unswept(0.5 + at / 40, by_fold=SPREAD["by_fold"])
        for at, (c, gamma) in enumerate(cells)
    }
    swept = {
        key: {run: str(cell[at]) for run, cell in zip(runs, cells, strict=True)}
        for at, key in enumerate(["estimator.C", "estimator.gamma"])
    }
    return report_comparison(compare(runs), "A grid", swept=swept)


def of(curve, goal=None):
    return report_curve(summarize(curve, goal))


def sites(sweep):
    days = {name: stations(seed=seed) for seed, name in enumerate(NAMES[:3])}
    each = {name: compute_curve("ridge", day, sweep=sweep) for name, day in days.items()}
    return report_pool(pool(each, 0.8, by="site"), "Three sites")


ERRORS = ["neg_mean_absolute_error", "r2", "neg_root_mean_squared_error", "explained_variance"]
REPORTS = {
    "dropping": lambda: of(compute_curve("lda", load_dataset("spikes", n_neurons=24)), 0.4),
    "forecast": lambda: of(power_law(**SPREAD), 0.95),
    "forward": lambda: of(compute_curve("ridge", stations(), sweep=Forward())),
    "elimination": lambda: of(compute_curve("lda", stations(3), sweep=Elimination())),
    "outage": lambda: of(compute_curve("ridge", stations(), sweep=Outage()), 0.3),
    "each": lambda: of(compute_curve("lda", stations(2), sweep=Each(), scoring="recall_macro")),
    "each_of_many": lambda: of(many_features()),
    "learning": lambda: of(compute_curve("ridge", stations(), sweep=Learning())),
    "validation": lambda: of(
        compute_curve("ridge", stations(), sweep=Validation("alpha", np.logspace(-6, 4, 11)))
    ),
    "categories": lambda: of(make_curve(NAMES, np.linspace(0.5, 0.8, 6), kind="validation")),
    "time": lambda: of(over_time(Time())),
    "time_by_time": lambda: of(over_time(TimeByTime())),
    "no_sweep": lambda: of(compute_curve("lda", stations(20), sweep=NoSweep())),
    "trace": lambda: of(decoded_trace()),
    "scorers": lambda: of(compute_curve("ridge", stations(), sweep=Forward(), scoring=ERRORS)),
    "own": lambda: of(with_own_reporter()),
    "comparison": lambda: report_comparison(compare(curves([0.9, 0.9, 0.88, 0.7]), 0.8), "Four"),
    "grid": grid,
    "pool": lambda: sites(Forward()),
    "pool_no_sweep": lambda: sites(NoSweep()),
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def assert_legible(browser, tmp_path_factory):
    """Read a page on a phone and at a desk. The screenshots are left in one folder."""
    context, shots = browser.new_context(offline=True), tmp_path_factory.mktemp("shots")
    page, scratch = context.new_page(), context.new_page()

    def in_figure(image):
        media, _, data = image["uri"].partition(",")
        if "svg" not in media:
            yield "a figure whose text cannot be measured"
            return
        if not (image["isWhole"] or image["hasCue"]):
            yield "a figure is cut, with no cue"
        height, texts = scratch.evaluate(DRAWN, [base64.b64decode(data).decode(), image["width"]])
        assert texts
        for text, size, corners in texts:
            if size < 11:
                yield f"in a figure, {size:.1f} px: {text}"
            if (
                np.min(corners) < -1
                or (np.max(corners, axis=0) > [image["width"] + 1, height + 1]).any()
            ):
                yield f"in a figure, cut: {text}"
        for (text, _, corners), (other, _, others) in combinations(texts, 2):
            if Path(corners).intersects_path(Path(others)):
                yield f"in a figure, {text} lies on {other}"

    def at_width(file, name, viewport):
        page.set_viewport_size(viewport)
        page.goto(file.as_uri())
        page.screenshot(path=shots / f"{name}_{viewport['width']}.png", full_page=True)
        assert page.locator("td").count()
        assert page.locator("img").count()
        if page.evaluate(FACTS)["width"] > viewport["width"]:
            yield "the page scrolls sideways"
        yield from (f"{size} px: {text}" for text, size in page.evaluate(TEXTS) if size < 11)
        yield from (f"clipped: {text}" for text in page.evaluate(CLIPPED))
        yield from (f"without its header: {text}" for text in page.evaluate(UNLABELLED))
        yield from (f"not explained: {text}" for text in page.evaluate(UNEXPLAINED))
        for image in page.evaluate(IMAGES):
            yield from in_figure(image)

    def check(file, name):
        faults = [
            f"at {viewport['width']}, {fault}"
            for viewport in (PHONE, DESKTOP)
            for fault in dict.fromkeys(at_width(file, name, viewport))
        ]
        assert not faults, "\n".join(faults)

    return check


@pytest.mark.parametrize("kind", REPORTS)
def test_each_kind_of_report_can_be_read_on_a_phone_and_at_a_desk(kind, assert_legible, tmp_path):
    REPORTS[kind]().save(tmp_path)
    assert_legible(tmp_path / "report.html", kind)


def test_so_can_reports_of_stored_runs(fdc, assert_legible, folder, own_module):
    own_module(
        "mine",
        """
        from fdc_tracking import Axis, CellPlan, Reporter

        class Mine(Reporter):
            def figures(self):
                return {"mine": lambda ax: ax.plot([1, 3, 2])}

        class Plan(CellPlan):
            kind = "mine"

            def refit(self, refitter, point, draw):
                return refitter.cell(params={"n_neighbors": self.x[point]})

        class Sweep:
            def plan(self, problem):
                return Plan(problem, Axis("k", reporter=Mine), [1, 5], draws=1)
        """,
    )
    commands = {
        "stored_figure": (["estimator=knn", "preprocess=none", "sweep._target_=mine.Sweep"], 3),
        "stored_runs": (["-m", "estimator=lda,gaussian_nb", "sweep=forward,none"], 2),
    }
    for name, (words, pictures) in commands.items():
        run = fdc("dataset=iris", "cv.folds=3", *words).printed("Run")
        file = folder / fdc("report", run).printed("Report")
        assert file.read_text(encoding="utf-8").count("<img") == pictures
        assert_legible(file, name)


def test_pages_work_offline_on_a_phone_and_users_text_stays_text(fdc, folder, browser):
    rng, classes = np.random.default_rng(0), np.tile(["car", "face"], 60)
    table = pd.DataFrame(rng.normal(size=(120, 4)), columns=[SCRIPT, "long_" * 20, "c", "d"])
    table.iloc[:, :2] += 1.5 * (classes == "car")[:, None]
    table["<img src=x onerror=alert(2)>"] = "seen"
    table.assign(object=classes, side=np.repeat([SCRIPT, "left"], 60)).to_csv("t.csv", index=False)
    data = ["dataset=file", "dataset.path=t.csv", "dataset.target=object", "sweep=forward"]
    commands = {
        "run": [f"plot.title={SCRIPT}"],
        "multirun": ["-m", "estimator=lda,gaussian_nb", "cv.folds=3,4"],
        "by": ["by=side"],
    }
    for name, words in commands.items():
        alone = shutil.copy(fdc(*data, *words).printed("Report"), folder / f"{name}.html")
        page, events = browser.new_context(offline=True, viewport=PHONE).new_page(), []
        page.on("dialog", lambda dialog, seen=events: (seen.append("alert"), dialog.dismiss()))
        page.on("request", lambda request, seen=events: seen.append(request.url))
        page.on("console", lambda message, seen=events: seen.append(message.text))
        page.goto(alone.as_uri())
        drawn = [True] * {"run": 2, "multirun": 2, "by": 1}[name]
        assert page.evaluate(FACTS) == {"width": 360, "drawn": drawn, "scripts": 0}
        assert [event for event in events if not event.startswith("data:")] == [alone.as_uri()]
        assert SCRIPT in page.locator(".names li").all_inner_texts()
