"""Languages, keyboard, practice, offline, shared devices, links and endings."""

import pytest
from playwright.sync_api import expect

from deniable_server.app import create_app
from deniable_server.respondent.page import render_survey_page
from respondents import (
    PHONE,
    answer_yes,
    asked,
    choose,
    everything_kept,
    expect_status,
    posted,
    press,
    record_requests,
)
from surveys import question

SUBMIT = {"en": "Submit", "es": "Enviar", "fr": "Envoyer", "de": "Absenden", "ar": "إرسال"}


def test_a_survey_is_complete_by_keyboard(site, page):
    survey = site.open(question("cheated"), question("hours", "number", min=0, max=9), consent="May we?")
    page.goto(site.link(survey))
    expect(page.get_by_text("May we?")).to_be_visible()
    for key in ["Tab", "Tab", "Tab", "Enter", "Tab", "ArrowDown", "Tab", "7", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect_status(page, "Sent.")
    expect(page.get_by_role("heading", name="Thank you")).to_be_focused()
    assert len(site.reports(survey)) == 1


@pytest.mark.parametrize(("motion", "duration"), [("reduce", "0s"), ("no-preference", "0.8s")])
def test_practice_draws_nothing_real_and_respects_reduced_motion(site, new_context, axe, motion, duration):
    page = new_context(
        reduced_motion=motion, color_scheme="dark" if motion == "reduce" else "light"
    ).new_page()
    page.goto(site.link(site.open()))
    for summary in ("Who can see what", "Try it first", "Kiosk mode"):
        page.get_by_text(summary).click()
    before = everything_kept(page)
    for byte, result in [(0, "Kept: “Yes”"), (15, "Changed: “No”")]:
        page.evaluate(f"crypto.getRandomValues = (bytes) => {{ bytes[2] = {byte} * 14; return bytes; }}; 0")
        press(page, "Spin for Yes")
        expect(page.get_by_text(result)).to_have_css("opacity", "1")
    expect(page.locator(".needle")).to_have_css("transition-duration", duration)
    assert everything_kept(page) == before
    axe(page)


def test_switching_language_keeps_the_answers_and_turns_the_page_round(site, new_context, axe):
    survey = site.open(title={language: f"Title {language}" for language in SUBMIT})
    page = new_context(locale="de-AT", viewport=PHONE, color_scheme="dark").new_page()
    page.goto(site.link(survey))
    choose(page, "cheated", "Nein")
    for language, submit in SUBMIT.items():
        page.get_by_role("combobox").select_option(language)
        expect(page.get_by_role("button", name=submit)).to_be_visible()
        expect(page).to_have_title(f"Title {language}")
        expect(page.locator("html")).to_have_attribute("dir", "rtl" if language == "ar" else "ltr")
        expect(page.get_by_role("radio").last).to_be_checked()
    expect(page.get_by_text("About cheated?")).to_have_attribute("lang", "en")
    expect(page.get_by_text("ترجم نموذج لغوي")).to_be_visible()
    axe(page)
    press(page, SUBMIT["ar"])
    expect_status(page, "تم الإرسال")
    axe(page)


def test_a_link_picks_the_language_and_a_survey_file_extends_the_catalogues(site, page):
    interface = {"he": {"submit": "שליחה"}, "es": {"yes": "Claro"}}
    survey = site.open(title={"en": "Title", "he": "כותרת", "zh-yue": "標題"}, interface=interface)
    page.goto(f"{site.link(survey)}?lang=he-IL")
    expect(page.get_by_role("button", name="שליחה")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    expect(asked(page, "cheated").get_by_text("Yes", exact=True)).to_have_attribute("dir", "ltr")
    page.goto(f"{site.link(survey)}?lang=ES")
    choose(page, "cheated", "Claro")
    expect(page.get_by_role("button", name="Enviar")).to_be_visible()
    page.goto(f"{site.link(survey)}?lang=constructor")
    expect(page.get_by_role("button", name="Submit")).to_be_visible()


def test_offline_the_report_waits_and_the_way_back_opens_once_it_has_arrived(site, context, page, axe):
    survey = site.open(completion_code="C0DE", redirect="https://panel.example.org/done?cc=C0DE")
    page.goto(site.link(survey))
    context.set_offline(True)
    answer_yes(page, "Waiting for a connection")
    expect(page.get_by_text("C0DE")).to_be_visible()
    expect(page.get_by_role("link")).to_have_count(0)
    axe(page)
    assert not site.reports(survey)
    context.set_offline(False)
    expect_status(page, "Sent.")
    expect(page.get_by_role("link", name="Return to the study")).to_have_attribute(
        "href", survey.document["redirect"]
    )
    axe(page)
    assert len(site.reports(survey)) == 1


def test_a_report_that_comes_too_late_is_said_not_to_count(site, context, page, new_context, axe):
    survey = site.open()
    page.goto(site.link(survey))
    context.set_offline(True)
    answer_yes(page, "Waiting for a connection")
    site.store.surveys.close(survey.id)
    context.set_offline(False)
    expect_status(page, "Not counted: this survey is closed")
    page.reload()
    expect_status(page, "Not counted: this survey is closed")
    axe(page)
    other = new_context().new_page()
    for link, text in [(site.link(survey), "This survey is closed."), (f"{site.url}/s/none", "not found")]:
        other.goto(link)
        expect(other.get_by_text(text)).to_be_visible()
        axe(other)


def test_a_different_person_starts_afresh_and_a_waiting_report_is_kept(site, context, page):
    survey = site.open()
    page.goto(site.link(survey))
    context.set_offline(True)
    answer_yes(page, "Waiting for a connection")
    press(page, "I am a different person")
    expect(page.get_by_text("on this device so far: 0.")).to_be_visible()
    answer_yes(page, "Waiting for a connection")
    context.set_offline(False)
    expect_status(page, "Sent.")
    assert len(site.reports(survey)) == 2


def test_a_kiosk_shows_nothing_of_the_last_person(site, context, page, axe):
    survey = site.open(question("cheated", epsilon=6))
    page.clock.install()
    page.goto(site.link(survey))
    page.get_by_text("Kiosk mode").click()
    press(page, "Turn on")
    expect(page.get_by_text("Turn off")).to_be_attached()
    answer_yes(page)
    assert page.locator("code, dl").count() == 0
    axe(page)
    page.reload()
    expect(page.get_by_text("on this device so far: 0.")).to_be_visible()
    assert "bits" not in everything_kept(page)

    context.set_offline(True)
    for count in (1, 2):
        answer_yes(page, "Waiting for a connection")
        press(page, "Next person")
        expect(page.get_by_text(f"Reports waiting on this device: {count}")).to_be_visible()
    choose(page, "cheated", "Yes")
    page.clock.fast_forward(90_000)
    expect(page.get_by_role("alert")).to_contain_text("Still there?")
    page.clock.fast_forward(30_000)
    expect(page.locator(":checked")).to_have_count(0)
    context.set_offline(False)
    expect(page.get_by_text("Reports waiting")).to_have_count(0)
    assert len(site.reports(survey)) == 3


def test_two_invitees_on_one_computer_both_count_and_a_spent_link_does_not(
    site, context, page, new_context, axe
):
    survey = site.open(access="invitation", groups=["north & south", "east"])
    links = site.invite(survey, 2, "north & south")
    requests = record_requests(context)
    for link in links:
        page.goto(link)
        expect(page.get_by_text("Your group, “north & south”, is sent as it is")).to_be_visible()
        answer_yes(page)
    assert [report.group for report in site.reports(survey)] == ["north & south"] * 2
    tokens = [link.split("=")[-1] for link in links]
    seen = f"{everything_kept(page)} {[request.url for request in requests]} {posted(requests)}"
    assert not any(token in seen for token in tokens)
    page.goto(links[0])
    expect_status(page, "Already submitted")
    for link in (links[0].split("#")[0], f"{site.link(survey)}?group=west#invitation=other"):
        page.goto(link)
        expect(page.get_by_text("This link lacks a valid invitation or group")).to_be_visible()
    axe(page)
    other = new_context().new_page()
    other.goto(links[0])
    answer_yes(other, "Not counted: this invitation was already used")
    other.goto(links[0][:-1])
    answer_yes(other, "Not counted: this invitation is not valid")
    assert len(site.reports(survey)) == 2


def test_a_preview_stores_and_sends_nothing(site, context, page, axe):
    survey = site.open(access="invitation", groups=["north"])
    with create_app(site.store).test_request_context("/surveys/draft/preview"):
        preview = render_survey_page(survey, preview=True)
    page.route("**/preview", lambda route: route.fulfill(body=preview.data, headers=dict(preview.headers)))
    requests = record_requests(context)
    page.goto(f"{site.url}/surveys/draft/preview")
    answer_yes(page, "Preview: nothing is stored or sent")
    axe(page)
    assert (len(requests), everything_kept(page), site.reports(survey)) == (2, "", [])


def test_the_next_person_sees_no_answer_of_one_whose_report_is_still_on_its_way(site, page):
    survey = site.open()
    page.goto(site.link(survey))
    page.get_by_text("Kiosk mode").click()
    press(page, "Turn on")
    expect(page.get_by_text("Turn off")).to_be_attached()
    held = []
    page.route("**/reports", lambda route: held.append(route), times=1)
    with page.expect_request("**/reports"):
        answer_yes(page, "Sending")
    page.get_by_text("Kiosk mode").click()
    press(page, "Turn off")
    expect(page.get_by_text("Reports waiting on this device: 1")).to_be_visible()
    held[0].continue_()
    expect(page.get_by_text("Reports waiting")).to_have_count(0)
    assert "bits" not in everything_kept(page)
    press(page, "Submit")
    expect(page.get_by_text("Choose an answer.")).to_be_visible()
    assert len(site.reports(survey)) == 1
