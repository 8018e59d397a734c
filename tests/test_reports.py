"""Reports in a real browser."""

import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import motorlearn as ml

NAMES = ["=1+1", "<b>", "$x$", "<script>console.error(1)</script>", "_anna", "$\\nope$"]


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None:
        give_up = pytest.fail if os.environ.get("MOTORLEARN_REQUIRE_ALL") else pytest.skip
        give_up("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    protocol = {"sessions": 1, "trials": 20, "trial_duration": 3}
    runs = ml.simulate("hml", protocol, runs=len(NAMES), trajectories=True)
    renamed = replace(runs, data=runs.data.assign_coords(participant=NAMES))
    fixed = {p.name: p.default for p in ml.HML.parameters if p.name != "k_p"}
    fit = ml.fit(renamed, fix=fixed, method="nsga2", generations=1)
    return ml.save(fit, tmp_path_factory.mktemp("report"))


@pytest.mark.parametrize("width", [380, 1280])
def test_a_report_stands_alone_and_fits_the_window(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(report.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert complaints == []
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert widths
    assert all(widths)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".finding").bounding_box()["y"] < 200
    assert page.locator("b, script").count() == 0
    assert all(name in page.locator("main").text_content() for name in NAMES)
