"""HTTP routes, pages in Chromium and both clients, against `deniable serve` on loopback. Needs Linux.

Memory is the server's peak so far, a page's JavaScript heap, what Python allocates, or Node's whole size.
"""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from intake import Server, running
from measure import cost, print_table, seconds
from playwright.sync_api import Page, sync_playwright
from workload import Costs, Workload, print_scaling

from deniable_client import Client
from deniable_server.store import open_store

API = "/api/v1/surveys"
ROUTES = {
    "survey page": "/s/long",
    "design": f"{API}/long",
    "estimates, by reports": f"{API}/study/estimates",
    "estimates, by questions": f"{API}/long/estimates",
    "anytime intervals": f"{API}/study/estimates?table=anytime",
    "explanation": f"{API}/long/explanation",
    "HTML report": f"{API}/long/estimates.html",
    "reports.csv": f"{API}/study/reports.csv",
    "crosstab": f"{API}/study/crosstab?question=q0&question=q2",
    "differences": f"{API}/study/differences?between=groups",
}
PAGES = {
    "survey": ("/s/long", "fieldset"),
    "results": ("/surveys/long", "svg"),
    "cross-table": ("/surveys/study/cross-table", "table"),
    "builder": ("/surveys/draft/questions", "form"),
}
sizes: list[dict[str, object]] = []


def route_cost(server: Server, path: str) -> tuple[float, float]:
    return seconds(partial(server.get_ms, path)), server.peak_megabytes()


def page_cost(page: Page, url: str, selector: str) -> tuple[float, float]:
    def load() -> None:
        page.goto(url)
        page.wait_for_selector(selector, state="attached")

    return seconds(load), page.evaluate("performance.memory.usedJSHeapSize") / 1e6


def pages(url: str, token: str, work: Workload) -> Costs:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/s/long")
        entries = page.evaluate("performance.getEntries().map((e) => e.encodedBodySize ?? 0)")
        sizes.append(
            {"Questions": work.size.questions, "Page, style and script": f"{sum(entries) / 1000:.1f} KB"}
        )
        page.goto(f"{url}/sign-in")
        page.fill("[name=token]", token)
        page.press("[name=token]", "Enter")
        page.wait_for_url(f"{url}/")
        return {
            f"Chromium: {name}": page_cost(page, url + path, mark) for name, (path, mark) in PAGES.items()
        }


def clients(url: str, work: Workload) -> Costs:
    answers = {f"q{n}": work.answers[f"q{n % 5}"][0].item() for n in range(work.size.questions)}
    devices = (work.folder / f"device{number}" for number in count())
    python = cost(lambda: Client(url, budget=11, state_dir=next(devices)).submit("long", answers), 51)
    script = Path(__file__).with_name("web_client.mjs")
    node = subprocess.check_output(["node", script, url, work.folder / "node", json.dumps(answers)])
    return {"Python: submit, on disk": python, **json.loads(node)}


def measure(work: Workload) -> Costs:
    database = str(work.write_files().folder / "deniable.db")
    with open_store(database) as store:
        token = store.tokens.create("benchmark", "owner")
        store.surveys.create("draft", work.documents[1] | {"id": "draft"})
    with running("deniable", "serve", f"--db={database}", "--port=PORT", token=token) as server:
        url = f"http://127.0.0.1:{server.port}"
        routes = {f"GET {name}": route_cost(server, path) for name, path in ROUTES.items()}
        return {**routes, **pages(url, token, work), **clients(url, work)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_scaling("HTTP, pages and clients", Path(scratch), measure)
    print_table("The survey page, compressed", sizes)
