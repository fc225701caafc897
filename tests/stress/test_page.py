"""``report.html`` in a real browser, with the network off."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
SCRIPT = "<script>alert(1)</script>"
PHONE = {"width": 360, "height": 740}
FACTS = """() => ({
    width: document.documentElement.scrollWidth,
    drawn: [...document.images].map(image => image.naturalWidth > 0 && image.width <= 360),
    scripts: document.scripts.length,
})"""

pytestmark = [
    pytest.mark.stress,
    pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH"),
]


def test_pages_work_offline_on_a_phone_and_users_text_stays_text(fdc, folder):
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
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for name, words in commands.items():
            alone = shutil.copy(fdc(*data, *words).printed("Report"), folder / f"{name}.html")
            page, events = browser.new_context(offline=True, viewport=PHONE).new_page(), []
            page.on("dialog", lambda dialog, seen=events: (seen.append("alert"), dialog.dismiss()))
            page.on("request", lambda request, seen=events: seen.append(request.url))
            page.on("console", lambda message, seen=events: seen.append(message.text))
            page.goto(alone.as_uri())
            page.screenshot(path=folder / f"{name}.png", full_page=True)
            drawn = [True] * {"run": 2, "multirun": 2, "by": 1}[name]
            assert page.evaluate(FACTS) == {"width": 360, "drawn": drawn, "scripts": 0}
            assert [event for event in events if not event.startswith("data:")] == [alone.as_uri()]
            assert SCRIPT in page.locator(".names li").all_inner_texts()
        browser.close()
