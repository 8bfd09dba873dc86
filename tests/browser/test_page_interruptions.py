"""Other tabs, other surveys and passing faults must neither change a report nor win a second draw."""

from playwright.sync_api import expect

from respondents import NO_NOISE, answer_yes, expect_status, posted, press, record_requests
from surveys import question


def test_a_link_to_a_kiosk_forgets_no_other_survey(site, page):
    kiosk, other = site.open(), site.open()
    page.goto(site.link(kiosk))
    page.get_by_text("Kiosk mode").click()
    press(page, "Turn on")
    expect(page.get_by_text("Turn off")).to_be_attached()
    answer_yes(page)
    page.goto(site.link(other))
    answer_yes(page)
    page.goto(site.link(kiosk))
    expect(page.get_by_text("on this device so far: 1.1.")).to_be_visible()
    page.goto(site.link(other))
    expect_status(page, "Already submitted")


def test_the_form_on_show_is_reported_although_another_tab_started_afresh(site, context):
    names = [f"q{number}" for number in range(12)]
    survey = site.open(*[question(name, optional=True) for name in names], epsilon_total=1.1)
    other, page = context.new_page(), context.new_page()
    other.goto(site.link(site.open()))
    answer_yes(other)
    page.add_init_script("crypto.getRandomValues = (bytes) => bytes.fill(0).fill(1, -1)")
    page.goto(site.link(survey))
    page.get_by_label("Yes", exact=True).check()
    (shown,) = [name for name in names if f"About {name}?" in page.locator("legend").inner_text()]
    press(other, "I am a different person")
    expect(other.get_by_text("on this device so far: 0.")).to_be_visible()
    # From here on, a new draw would give another form.
    page.evaluate("void (crypto.getRandomValues = (bytes) => bytes.fill(0))")
    assert shown != survey.questions_on(0)[0].id
    press(page, "Submit")
    expect_status(page, "Sent.")
    assert site.values(survey) == {shown: {"yes"}}


def test_a_reload_sends_a_refused_report_again(site, context, page):
    survey = site.open()
    requests = record_requests(context)
    page.goto(site.link(survey))
    page.route("**/reports", lambda route: route.fulfill(status=403, json={"message": "Forbidden"}), times=1)
    answer_yes(page, "Not counted")
    page.reload()
    expect_status(page, "has arrived")
    assert (len(posted(requests)), len(set(posted(requests))), len(site.reports(survey))) == (2, 1, 1)


def test_a_change_of_language_does_not_change_a_number(site, page):
    pay = question("pay", "number", min=0, max=5000, bins=[100, 1000])
    survey = site.open(pay, question("cheated"), title={"en": "Pay", "de": "Lohn"})
    page.add_init_script(NO_NOISE)
    page.goto(f"{site.link(survey)}?lang=de")
    page.get_by_role("textbox").fill("1.500")
    page.get_by_role("combobox").select_option("en")
    answer_yes(page)
    assert site.values(survey)["pay"] == {list(survey.questions[0].choices)[-1]}
