"""MLflow's UI in a real browser, on one store that ``fdc ui`` serves."""

import io
import os
import re
import shutil
import signal
import socket
from contextlib import redirect_stdout
from types import SimpleNamespace

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.datasets import load_iris

from fdc_tracking.app.cli import main
from fdc_tracking.tracking.ui import LOCAL_UI
from tests.harness import FDC, Outcome, Records, free_port, start, stop

CHROMIUM = shutil.which("chromium")
PATIENCE = 120_000
HOSTILE = "<script>alert(1)</script>|*a*[x](y)"
RUN_NAMES = ".ag-cell a[href*='/runs/']"
LINES = """names => {
    const plot = document.querySelector('.js-plotly-plot');
    const lines = Object.fromEntries((plot?.data ?? []).map(line => [line.name, [line.x, line.y]]));
    const drawn = names.every(name => lines[name]?.[0].length > 1);
    return drawn && plot.querySelector('.js-line') && {lines, scale: plot.layout.xaxis.type};
}"""

pytestmark = [
    pytest.mark.stress,
    pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH"),
]


def fill(folder):
    """On iris, knn and lda both end at 0.98, so the page has a tie to show."""
    iris = load_iris(as_frame=True).frame
    iris.assign(site=[HOSTILE, "north"] * 75).to_csv(folder / "flowers.csv", index=False)
    quick = ["sweep.draws=2", "sweep.sizes=[1,2,4]", "cv.folds=3", "goal=0.9", "n_jobs=1"]
    file = ["dataset=file", "dataset.path=flowers.csv", "dataset.target=target"]
    grid = ["sweep=validation", "sweep.param=C", "sweep.logspace=[-3,1,5]", "n_jobs=1"]
    commands = {
        "multirun": ["-m", "dataset=iris", "estimator=gaussian_nb,lda,knn", *quick],
        "single": ["dataset=wine", "estimator=svc", *grid],
        "by": [*file, "estimator=gaussian_nb", "by=site", *quick],
        "error": ["dataset=diabetes", "scoring=neg_mean_absolute_error", "goal=50", "n_jobs=1"],
        "compare": ["compare", "knn", "lda", "goal=0.97"],
    }
    outcomes = {}
    for name, command in commands.items():
        with redirect_stdout(io.StringIO()) as out:
            assert main(command) == 0
        outcomes[name] = Outcome(0, out.getvalue(), "")
    return outcomes


@pytest.fixture(scope="module")
def site(tmp_path_factory, empty_store):
    folder, port = tmp_path_factory.mktemp("ui"), free_port()
    shutil.copy(empty_store, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        outcomes = fill(folder)
    records, latest = Records.in_folder(folder), outcomes["compare"].printed("Run")
    records.client.delete_experiment_tag("1", f"mlflow.sharedViewState.{latest}")
    server = start([*FDC, "ui", "--port", str(port)], folder, PATH="/usr/bin:/bin")
    try:
        printed = Outcome(0, server.stdout.readline() + server.stdout.readline(), "")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(
                viewport={"width": 2200, "height": 1000}
            )
            page.set_default_timeout(PATIENCE)
            expect.set_options(timeout=PATIENCE)
            address = f"http://127.0.0.1:{port}"
            page.route(lambda url: not url.startswith(address), lambda route: route.abort())
            dialogs = []
            page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
            yield SimpleNamespace(
                page=page,
                dialogs=dialogs,
                address=address,
                port=port,
                server=server,
                printed=printed,
                folder=folder,
                records=records,
                outcomes=outcomes,
            )
    finally:
        stop(server)
        server.stdout.close()
        server.stderr.close()


def open_link(site, name):
    site.page.goto("about:blank")
    site.page.goto(site.outcomes[name].printed("UI").replace(LOCAL_UI, site.address))


def shoot(site, name):
    site.page.screenshot(path=site.folder / f"{name}.png")


def assert_charted(site, runs, scale="linear"):
    chart = site.page.wait_for_function(LINES, arg=list(runs)).json_value()
    assert (chart["scale"], set(chart["lines"])) == (scale, set(runs))
    for name, run in runs.items():
        curve = site.records.curve(run)
        assert chart["lines"][name] == [pytest.approx(curve.x), pytest.approx(curve.primary.mean())]


def texts(cells, rows):
    """From top to bottom."""
    expect(cells).to_have_count(rows)
    return [cell.inner_text() for cell in sorted(cells.all(), key=lambda c: c.bounding_box()["y"])]


def cells_of(site, key):
    return site.page.locator(f".ag-cell[col-id$='`{key}`']")


def column(site, key, rows):
    return texts(cells_of(site, key), rows)


def names(site, rows):
    return texts(site.page.locator(RUN_NAMES), rows)


def show_table(site):
    site.page.locator("label:has(input[value='TABLE'])").click()


def run_of(site, name):
    return site.records.client.get_run(site.outcomes[name].printed("Run"))


def ranking_of(site, name):
    return pd.read_csv(site.records.file(run_of(site, name), "ranking.csv"))


def described(site, name):
    """The rows of the table in a run's description."""
    run_page = f"/#/experiments/1/runs/{run_of(site, name).info.run_id}"
    site.page.goto(f"{site.address}{run_page}?workflowType=machine_learning")
    table = site.page.locator("table", has=site.page.locator("th"))
    rows = table.first.locator("tbody tr")
    site.page.get_by_text("Show more").first.click()
    shoot(site, f"description-{name}")
    return [
        [cell.strip() for cell in row.locator("td").all_inner_texts()] for row in rows.all()
    ], table.first


def check_multirun(site):
    children, ranking = (
        site.records.children(run_of(site, "multirun")),
        ranking_of(site, "multirun"),
    )
    order, page = list(ranking["run"]), site.page
    assert list(ranking["rank"]) == [1, 1, 3]
    assert re.findall(r"(?m)^ *\d=? +(\w+) ", site.outcomes["multirun"].out) == order
    open_link(site, "multirun")
    assert_charted(site, children)
    shoot(site, "linked")
    assert names(site, 3) == order

    page.get_by_role("link", name="lda", exact=True).first.click()
    page.get_by_text("About this run").wait_for()
    for step, name in [(page.go_back, "back"), (page.reload, "reloaded")]:
        step()
        assert_charted(site, children)  # the first chart is the curve
        expect(page.get_by_text("1. accuracy by n_features").first).to_be_in_viewport()
        shoot(site, name)
        assert names(site, 3) == order

    open_link(site, "multirun")
    show_table(site)
    assert column(site, "rank", 3) == ["1", "1", "3"]
    shoot(site, "table")
    assert column(site, "goal", 3) == ["0.9"] * 3
    assert column(site, "needed", 3) == [str(size) for size in ranking["needed"]]
    assert (column(site, "dataset", 3), column(site, "sweep", 3)) == (
        ["iris"] * 3,
        ["dropping"] * 3,
    )
    goal, needed = (cells_of(site, key).first.bounding_box() for key in ("goal", "needed"))
    assert abs(goal["x"] - needed["x"]) == pytest.approx(
        min(goal, needed, key=lambda b: b["x"])["width"]
    )


def check_filters(site):
    site.page.goto("about:blank")
    unfolded = "workflowType=machine_learning&orderByKey=metrics.`best_score`"
    site.page.goto(f"{site.address}/#/experiments/1/runs?{unfolded}")
    search = site.page.locator("input[placeholder*='metrics.rmse']")
    for condition, name in [
        ('params.estimator = "lda"', "lda"),
        ('params.dataset = "wine"', "svc-wine-C"),
        (
            'params.sweep = "dropping" and params.estimator LIKE "g%,knn"',
            "multirun on iris: estimator=gaussian_nb,lda,knn",
        ),
    ]:
        search.fill(condition)
        search.press("Enter")
        expect(site.page.locator(RUN_NAMES)).to_have_text([name])
    search.fill('params.dataset = "flowers.csv"')
    search.press("Enter")
    assert "gaussian_nb-flowers-dropping by site" in names(site, 3)
    assert site.page.locator(".ag-cell", has_text="dropping (fdc)").count() == 3
    shoot(site, "filtered")


def check_descriptions(site):
    rows, _ = described(site, "multirun")
    assert [(row[0].rstrip("="), row[1]) for row in rows] == [
        (str(rank), run) for rank, run in ranking_of(site, "multirun")[["rank", "run"]].to_numpy()
    ]
    site.page.goto("about:blank")
    rows, table = described(site, "by")
    assert {row[0] for row in rows} == {f"site={HOSTILE}", "site=north"}
    assert table.locator("a, em, script").count() == 0
    assert not site.dialogs


def check_other_links(site):
    open_link(site, "single")
    assert_charted(site, {"svc-wine-C": run_of(site, "single")}, "log")

    open_link(site, "by")
    mean = run_of(site, "by")
    members = site.records.children(mean)
    assert names(site, 3) == [mean.info.run_name, *members]
    lines = site.page.wait_for_function(LINES, arg=[mean.info.run_name]).json_value()["lines"]
    curves = [site.records.curve(member).primary.mean() for member in members.values()]
    assert lines[mean.info.run_name][1] == pytest.approx(sum(curves) / 2)
    expect(site.page.get_by_test_id("sort-select-dropdown")).not_to_contain_text("undefined")
    shoot(site, "by")

    # This view had been deleted, and fdc ui has saved it again.
    site.page.goto("about:blank")
    site.page.goto(site.printed.printed("UI"))
    children = site.records.children(run_of(site, "multirun"))
    assert_charted(site, {name: children[name] for name in ("lda", "knn")})
    assert site.printed.printed("Run") == "compare on iris: knn, lda"
    order = list(ranking_of(site, "compare")["run"])
    assert names(site, 2) == order == list(ranking_of(site, "multirun")["run"])[:2]
    show_table(site)
    suffix = f" in {run_of(site, 'compare').info.run_id[:6]}"
    shown = [column(site, key + suffix, 2) for key in ("rank", "goal", "needed")]
    needed = [str(size) for size in ranking_of(site, "compare")["needed"]]
    assert shown == [["1", "1"], ["0.97", "0.97"], needed]
    shoot(site, "compared")


def check_error(site):
    run, page = run_of(site, "error"), site.page
    errors = -site.records.curve(run).primary.mean()
    open_link(site, "error")
    for name in ("error", "error-reloaded"):
        lines = page.wait_for_function(LINES, arg=[run.info.run_name]).json_value()["lines"]
        assert lines[run.info.run_name][1] == pytest.approx(errors)
        expect(page.get_by_text("lower is better").first).to_be_in_viewport()
        shoot(site, name)
        page.reload()
    open_link(site, "error")
    show_table(site)
    assert column(site, "goal mean absolute error", 1) == ["50"]
    shoot(site, "error-table")


def check_ending(site):
    site.server.send_signal(signal.SIGTERM)
    site.server.wait(30)
    with pytest.raises(ProcessLookupError):
        os.killpg(site.server.pid, 0)
    assert (site.server.returncode, site.server.stderr.read().count("\n")) == (0, 1)
    socket.create_server(("127.0.0.1", site.port)).close()


def test_a_new_user_finds_reads_and_filters_results(site):
    """One test, so that parallel workers do not each fill a store and start a server."""
    check_multirun(site)
    check_filters(site)
    check_descriptions(site)
    check_other_links(site)
    check_error(site)
    check_ending(site)
