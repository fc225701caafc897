"""The printed links, in a real browser against a real ``mlflow ui``."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from fdc_tracking.tracking.links import LOCAL_UI
from tests.harness import QUICK, mlflow_server

CHROMIUM = shutil.which("chromium")
PATIENCE = 120_000
LINES = """names => {
    const plot = document.querySelector('.js-plotly-plot');
    const lines = Object.fromEntries((plot?.data ?? []).map(line => [line.name, [line.x, line.y]]));
    const drawn = names.every(name => lines[name]?.[0].length > 1);
    return drawn && plot.querySelector('.js-line') && {lines, scale: plot.layout.xaxis.type};
}"""


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
def test_links_open_on_each_runs_line_against_the_real_axis(fdc, records, folder):
    sweep = fdc("-m", *QUICK, "estimator=lda,gaussian_nb", "sweep.sizes=[1,2,4]")
    single = fdc(
        "dataset=iris",
        "estimator=svc",
        "sweep=validation",
        "sweep.param=C",
        "sweep.logspace=[-3,1,5]",
    )
    _, lda, bayes, svc = records.runs()
    with mlflow_server(folder, command="ui") as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for outcome, runs, scale in [(sweep, [lda, bayes], "linear"), (single, [svc], "log")]:
            page = browser.new_page(viewport={"width": 1600, "height": 1100})
            page.route(lambda url: not url.startswith(address), lambda route: route.abort())
            page.goto(outcome.printed("UI").replace(LOCAL_UI, address), timeout=PATIENCE)
            names = [run.info.run_name for run in runs]
            chart = page.wait_for_function(LINES, arg=names, timeout=PATIENCE).json_value()
            page.screenshot(path=folder / f"chart-{scale}.png")
            assert (chart["scale"], set(chart["lines"])) == (scale, set(names))
            for name, run in zip(names, runs, strict=True):
                curve = records.curve(run)
                assert chart["lines"][name] == [
                    pytest.approx(curve.x),
                    pytest.approx(curve.lead.mean()),
                ]

            page.locator("label:has(input[value='TABLE'])").click(timeout=PATIENCE)
            cells = page.locator(".ag-cell[col-id*='best_score']")
            expect(cells).to_have_count(len(runs), timeout=PATIENCE)
            page.screenshot(path=folder / f"table-{scale}.png")
            best = sorted((run.data.metrics["best_score"] for run in runs), reverse=True)
            assert [float(text) for text in cells.all_inner_texts()] == pytest.approx(
                best, abs=1e-3
            )
        browser.close()
