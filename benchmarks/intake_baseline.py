"""The usual set-up, for gunicorn: Flask, and one sqlite-utils `insert()` for each request."""

import os

import sqlite_utils
from flask import Flask, request

app = Flask(__name__)
database = sqlite_utils.Database(os.environ["BASELINE_DB"])
database.execute("PRAGMA synchronous = FULL")


@app.post("/api/v1/surveys/<survey_id>/reports")
def take_report(survey_id: str) -> tuple[dict[str, str], int]:
    database.table("reports").insert(request.get_json(), ignore=True)
    return {"status": "stored"}, 201
