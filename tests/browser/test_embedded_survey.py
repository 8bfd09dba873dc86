"""`<deniable-survey>` and the headless client on another origin, and the npm package in an empty project."""

import json
import os
import shutil
import subprocess
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from deniable_server.respondent.script import embedding_script
from respondents import answer_yes, choose, expect_status, posted, press, record_requests
from surveys import question

ROOT = Path(__file__).parents[2]
TYPED_USE = """
import { Client, Survey, type Receipt } from "deniable-client";
import "deniable-client/element";
const client = new Client("https://surveys.example.org", { budget: 11, storage: localStorage });
const receipt: Receipt = await client.submit("campus", { cheated: false, used: ["tea"] });
export const bits: string = receipt.report.bits;
// @ts-expect-error An app must state its budget.
new Client("https://surveys.example.org", {});
// @ts-expect-error No public call takes a source of randomness.
Survey.fromJSON("")._randomize({}, 0, undefined, () => new Uint8Array());
"""


@pytest.fixture
def host(tmp_path):
    """`host(html)` serves a page from an origin that is not the collector's, and gives its address."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def publish(html):
            (tmp_path / "index.html").write_text(html, encoding="utf-8")
            return f"http://127.0.0.1:{server.server_port}/"

        yield publish
        server.shutdown()


@pytest.fixture(scope="module")
def campus(site):
    content = tomllib.loads((ROOT / "examples/campus.toml").read_text(encoding="utf-8"))
    yield site.open(*content.pop("questions"), **content)
    site.store.surveys.delete("campus")


def embedding(site, survey, attributes='budget="11"'):
    return f"""<!doctype html><html lang="en"><title>Host</title><link rel="icon" href="data:,">
    <meta http-equiv="Content-Security-Policy" content="default-src {site.url}; img-src data:">
    <script type="module" src="{site.url}/deniable.js"
        integrity="{embedding_script().integrity}" crossorigin></script>
    <main><h1>Host</h1>
    <deniable-survey server="{site.url}" survey="{survey.id}" {attributes}></deniable-survey></main>"""


def test_the_static_example_page(site, campus, host, context, page, axe):
    before = len(site.reports(campus))
    html = (ROOT / "examples/embedded.html").read_text(encoding="utf-8")
    requests = record_requests(context)
    page.goto(host(html.replace("http://127.0.0.1:8000", site.url)))
    page.get_by_text("Who can see what").click()
    expect(page.get_by_text("own scripts could read what you enter")).to_be_visible()
    for radio in page.get_by_role("radio", name="No").all():
        radio.check()
    axe(page)
    assert len(requests) == 3
    page.evaluate("addEventListener('deniable-submit', (event) => (window.detail = event.detail))")
    press(page, "Submit")
    expect_status(page, "Sent.")
    page.wait_for_function("window.detail")
    assert page.evaluate("window.detail") == {"status": "sent"}
    axe(page)
    page.reload()
    expect_status(page, "Already submitted")
    assert len(site.reports(campus)) == before + 1


def test_invitations_and_a_group_cross_origins_under_a_strict_policy(site, host, page):
    survey = site.open(access="invitation", groups=["north"])
    first, second = (link.split("#")[1] for link in site.invite(survey, 2, "north"))
    page.goto(host(embedding(site, survey, 'budget="11" group="north"')) + f"#{first}")
    expect(page.locator(".deniable")).to_have_css("max-width", "640px")
    page.locator("deniable-survey").evaluate("element => (element.lang = 'ar')")
    expect(page.locator(".deniable")).to_have_attribute("dir", "rtl")
    page.locator("deniable-survey").evaluate("element => (element.lang = 'en')")
    answer_yes(page)
    page.evaluate("fragment => (location.hash = fragment)", second)
    answer_yes(page)
    assert [report.group for report in site.reports(survey)] == ["north"] * 2


@pytest.mark.parametrize(
    ("attributes", "text"),
    [
        ('budget="1"', "past the limit of 1."),
        ("", "needs the attributes"),
        ('budget="lots"', "budget must be"),
    ],
)
def test_the_element_keeps_to_the_budget_that_its_page_states(site, host, page, axe, attributes, text):
    page.goto(host(embedding(site, site.open(), attributes)))
    expect(page.get_by_text(text)).to_be_visible()
    assert page.locator("input, .primary").count() == 0
    axe(page)


def test_the_element_asks_nothing_once_the_survey_is_closed(site, host, context, page, new_context):
    survey = site.open()
    page.goto(host(embedding(site, survey)))
    choose(page, "cheated", "Yes")
    site.store.surveys.close(survey.id)
    press(page, "Submit")
    expect_status(page, "Not counted")
    page.reload()
    expect_status(page, "Not counted")
    other = new_context().new_page()
    other.goto(page.url)
    expect(other.get_by_text("This survey is closed.")).to_be_visible()


def test_the_headless_client_in_a_browser(site, host, context, page):
    survey = site.open(question("cheated"))
    requests = record_requests(context)
    page.goto(host('<link rel="icon" href="data:,">'))
    submit = """async ([url, id]) => {
      const { Client } = await import(`${url}/deniable.js`);
      return (await new Client(url, { budget: 11 }).submit(id, { cheated: false })).status;
    }"""
    assert [page.evaluate(submit, [site.url, survey.id]) for _ in range(2)] == ["sent", "already_submitted"]
    assert len(posted(requests)) == len(site.reports(survey)) == 1


def test_the_packed_package_runs_the_node_example_and_carries_its_types(site, campus, tmp_path):
    def run(*command, folder=tmp_path, **environment):
        done = subprocess.run(
            [shutil.which(command[0]), *command[1:]],
            cwd=folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("npm", "pack", "--pack-destination", tmp_path, folder=ROOT / "client/js")
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", *tmp_path.glob("*.tgz"))
    assert list(json.loads((tmp_path / "package.json").read_text())["dependencies"]) == ["deniable-client"]
    assert [path.name for path in tmp_path.glob("node_modules/[!.]*")] == ["deniable-client"]

    shutil.copy(ROOT / "examples/submit.mjs", tmp_path)
    before = len(site.reports(campus))
    home = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    first, second = (run("node", "submit.mjs", site.url, **home) for _ in range(2))
    assert "\nsent {" in first
    assert second == first.replace("\nsent {", "\nalready_submitted {")
    assert len(site.reports(campus)) == before + 1

    (tmp_path / "use.mts").write_text(TYPED_USE)
    run(ROOT / "client/js/node_modules/.bin/tsc", "--strict", "--noEmit", "--module", "nodenext", "use.mts")
