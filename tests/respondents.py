"""A live collector for the respondent's tests, and the steps of answering in a browser."""

import itertools

from playwright.sync_api import expect

from deniable_server.service import invitations
from sent_reports import open_designed

PHONE = {"width": 320, "height": 640}
# With every draw at zero the noise keeps each answer, so a report shows what the page read.
NO_NOISE = """{
  const real = crypto.getRandomValues.bind(crypto);
  crypto.getRandomValues = (bytes) => (bytes.length === 6 ? bytes : real(bytes));
}"""
_EVERYTHING_KEPT = """async () => {
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const records = [];
  for (const { name } of await indexedDB.databases()) {
    const database = await done(indexedDB.open(name));
    for (const table of database.objectStoreNames) {
      records.push(...(await done(database.transaction(table).objectStore(table).getAll())));
    }
    database.close();
  }
  const others = [...[localStorage, sessionStorage].flatMap(Object.entries), ...(await caches.keys())];
  return [...records, ...others, document.cookie, window.name, history.state].filter(Boolean).join();
}"""


class Site:
    def __init__(self, server, store):
        self.server, self.store, self.url = server, store, server.url
        self._numbers = itertools.count()

    def open(self, *questions, **keys):
        """A new open survey, by default of one two-coin question."""
        return open_designed(self.store, *questions, **{"id": f"s{next(self._numbers)}", **keys}).design

    def link(self, survey):
        return f"{self.url}/s/{survey.id}"

    def invite(self, survey, count, group=None):
        return invitations.invite(self.store, self.url, survey.id, count, group)

    def reports(self, survey):
        return list(self.store.reports.load(survey.id))

    def values(self, survey):
        """The only report's reported values, by variable."""
        (report,) = self.reports(survey)
        values = {}
        for cell in itertools.chain(*survey.describe(report)):
            for name, value in cell.items():
                values.setdefault(name, set()).add(value)
        return values


def asked(page, name):
    return page.get_by_role("group", name=f"About {name}?")


def choose(page, name, *labels):
    for label in labels:
        asked(page, name).get_by_label(label, exact=True).check()


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def expect_status(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def answer_yes(page, status="Sent."):
    choose(page, "cheated", "Yes")
    press(page, "Submit")
    expect_status(page, status)


def record_requests(context):
    requests = []
    context.on("request", lambda request: requests.append(request))
    return requests


def posted(requests):
    return [request.post_data for request in requests if request.method == "POST"]


def everything_kept(page):
    """All that the page has stored on the device, as text."""
    return page.evaluate(_EVERYTHING_KEPT)
