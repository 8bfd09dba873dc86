"""The product as users get it: installed outside the checkout, with only its declared dependencies."""

import json
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from servers import DENIABLE, running, running_server, wait_for

ROOT = Path(__file__).parents[1]
IMPORT_EVERYTHING = """
import importlib, pkgutil
for name in ("deniable_client", "deniable_analysis", "deniable_server"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        try:
            importlib.import_module(module.name)
        except ImportError as error:
            assert error.name in ("opendp", "psycopg", "psycopg_pool", "pyreadstat"), error
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_wheel(project, folder):
    """By way of the source distribution, so that both are checked."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, project)
    return next(folder.glob("*.whl"))


def new_environment(folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    return folder / "env/bin/python"


def pip(python, *arguments):
    run(sys.executable, "-m", "pip", "--python", python, *arguments)


def check_demo(python):
    with running([python.with_name("deniable"), "demo", "--port", "0"]) as demo:
        link = wait_for(lambda: re.search(r"/s/([\w-]+)", demo.log()))
        for path in (link[0], f"/api/v1/surveys/{link[1]}", "/deniable.js", "/api/v1/openapi.json"):
            assert demo.request("GET", path)[0] == 200, path
        status, page = demo.request("GET", "/sign-in")
        assets = re.findall(r'(?:src|href)="(/[^"]+\.(?:css|js)[^"]*)"', page.decode())
        assert status == 200 and {demo.request("GET", asset)[0] for asset in assets} == {200}
        app = [python, ROOT / "examples/app.py", demo.url, link[1], python.parent / f"state-{demo.port}"]
        assert "\nsent: " in run(*app, input="yes\n" * 20)


@pytest.mark.timeout(540)
def test_the_demo_works_from_a_wheel_and_from_a_git_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python = new_environment(tmp_path)
    pip(python, "install", "--no-compile", build_wheel(ROOT, tmp_path))
    run(python, "-c", IMPORT_EVERYTHING)
    check_demo(python)
    pip(python, "uninstall", "--yes", "deniable")
    pip(python, "install", "--no-compile", f"git+{ROOT.as_uri()}")
    check_demo(python)


def test_the_client_wheel_stands_alone_and_runs_the_example_app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wheel, python = build_wheel(ROOT / "client", tmp_path), new_environment(tmp_path)
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"deniable_client"}
    pip(python, "install", "--no-index", wheel)
    run(*DENIABLE, "create", ROOT / "examples/campus.toml")
    with running_server("deniable.db") as server:
        app = [python, ROOT / "examples/app.py", server.url, "campus", "state"]
        assert "\nsent: " in run(*app, input="yes\nno\nno\n")
        assert "\nalready_submitted: " in run(*app, input="no\nno\nno\n")
    assert {row["n"] for row in json.loads(run(*DENIABLE, "results", "campus", "--json"))} == {1}


def test_all_packages_carry_one_version():
    projects = [
        tomllib.loads((ROOT / name).read_text()) for name in ("pyproject.toml", "client/pyproject.toml")
    ]
    npm = json.loads((ROOT / "client/js/package.json").read_text())
    assert {project["project"]["version"] for project in projects} == {npm["version"]}


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("client/deniable_client", "deniable_analysis|deniable_server|numpy"),
        ("analysis/deniable_analysis", "deniable_server|flask|sqlite_utils|psycopg"),
    ],
)
def test_imports_point_one_way(folder, forbidden):
    sources = {path: path.read_text() for path in (ROOT / folder).rglob("*.py")}
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})\b", re.M)
    assert sources and not [path for path, text in sources.items() if pattern.search(text)]
