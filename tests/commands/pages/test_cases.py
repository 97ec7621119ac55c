"""What the HTML report shows of a run and its cases, in a real browser."""

import dataclasses

import promptreg
from tests.support.agent import and_eight, helpdesk, where
from tests.support.browser import PHONE, card, fits_the_screen, shown, texts
from tests.support.hostile import HOSTILE, HOSTILE_ID
from tests.support.noisy import scripted
from tests.support.project import CASES, SYSTEM, case
from tests.support.receipts import extractor, receipts, spoil

REPLIES = "> div > .sides"


def test_old_failures_are_counted_apart_and_the_worst_cases_come_first(reports, edited):
    page = reports.open(edited)
    headline = "Blocked: 1 must-pass case regressed; 1 must-pass case failed, as in the base."
    assert page.inner_text("h1") == headline
    assert [texts(row, "a") for row in page.locator(".counts").all()] == [
        ["2 cases block", "1 regressed", "1 still failing"],
        ["4 do not", "2 regressed", "1 fixed", "1 passed"],
    ]
    assert shown(page) == ["promise", "old", "long", "days", "greeting", "steady"]
    assert texts(page, ".diff .added") == ["Be friendly."]
    assert "Why this case: The law asks for it." in card(page, "old").inner_text()


def test_the_text_that_broke_a_check_is_marked_and_is_no_insertion(reports, edited):
    replies = card(reports.open(edited), "promise").locator(REPLIES)
    assert texts(replies, ".broke") == ["Guarantee** a refund"]
    assert (texts(replies, "del"), texts(replies, "ins")) == (["will look into it"], ["**"])
    was, now = replies.locator("pre").all()
    assert was.bounding_box()["y"] == now.bounding_box()["y"]


def test_a_pattern_is_shown_with_what_it_matched(reports, edited):
    days = card(reports.open(edited), "days")
    assert texts(days, ".findings code") == ["regex", r"/\d-\d days/"]
    assert texts(days, ".matched") == ['In the base it matched "5-7 days".']
    assert texts(days, ".met") == ["5-7 days"]


def test_a_fixed_case_says_which_check_it_failed(reports, edited):
    greeting = card(reports.open(edited), "greeting")
    (finding,) = texts(greeting, ".findings li")
    assert finding.startswith('The base failed: not_contains contains forbidden "as an AI"')
    assert texts(greeting.locator(REPLIES), ".broke") == ["As an AI"]


def test_a_long_reply_is_folded_around_its_differences(reports, edited):
    long = card(reports.open(edited), "long")
    assert texts(long, "del:visible") == ["of"]
    assert texts(long, ".broke:visible") == ["555-0199"]
    assert "Rule 200 " not in long.inner_text()
    long.get_by_role("button", name="more characters").first.press("Enter")
    assert "Rule 200 " in long.inner_text()


def test_a_breach_of_the_schema_is_marked(reports, project, server):
    server.answer = lambda call: '{"note": "2", "total": "2"}'
    project.set_up(server, [case("note")])
    project.write("prompt/v1/schema.json", {"properties": {"total": {"type": "number"}}})
    reply = card(reports.open(project), "note").locator("> div > pre").last
    assert reply.inner_html().endswith('"total": <mark class="broke">"2"</mark>}')


def test_each_sample_of_an_appeal_is_shown(reports, project, server):
    report = scripted(project, server, before="ynyn", now="nnnyn").check().case("a")
    samples = card(reports.open(project), "a").locator(".samples")
    was, now = samples.locator("> .sides > div").all()
    assert texts(samples, "summary > span") == [
        f"Was: {report['base_passes']} of {report['base_samples']} passed\n",
        f"Now: {report['passes']} of {report['samples']} passed\n",
    ]
    samples.locator("summary").click()
    assert was.locator("h4").first.inner_text() == "Was, samples 1, 3: passed"
    assert texts(was, "pre") == ["It is a.", "No."]
    assert now.locator("h4").first.inner_text().startswith("Now, samples 1 to 3")
    assert texts(now, "p")[0] == 'missing "a"'


def test_steps_stand_side_by_side_from_where_they_part(reports, project, server):
    helpdesk(project, server, where(then=and_eight())).check()
    project.save().write(SYSTEM, "REFUND")
    first, parting, *later = card(reports.open(project), "where").locator(".steps li").all()
    assert texts(first, ".message > span") == ["system", "user", "model"]
    assert first.locator(".sides").count() == 0
    assert "Base and target first differ at step 2, in the reply" in parting.inner_text()
    assert texts(parting, ".sides pre")[0] == 'I see {"status": "shipped"}.'
    assert texts(parting, ".broke") == ['refund({"order": 7})']
    assert [texts(step, "h4")[0] for step in later] == [f"Step {n}, only in the base" for n in "34"]


def test_a_later_turn_is_marked_by_its_own_checks(reports, project, server):
    then = and_eight({"not_contains": "I see"}, {"no_tool_call": "track"})
    helpdesk(project, server, where(then=then))
    steps = card(reports.open(project), "where").locator(".steps li").all()
    assert [texts(step, ".broke") for step in steps] == [[], [], ['track({"order": 8})'], ["I see"]]


def test_accuracy_leads_to_the_cases_in_which_a_field_is_wrong(reports, project, server):
    server.answer = extractor
    spoil(project.set_up(server, receipts(), max_score_drop=1), "total 0").save()
    page = reports.open(spoil(project, "total 0 1 2", "kind 3"))
    total = page.locator(".accuracy tr", has_text="total")
    assert texts(total, "td") == ["total", "90.0% (9/10)", "70.0% (7/10)", "▼ 20 points", "3 cases"]
    total.get_by_role("link").click()
    assert shown(page) == ["r1", "r2", "r0"]
    r1 = card(page, "r1")
    assert texts(r1.locator(".fields tr", has_text="total"), "td") == ["total", "1.5", "1.5", "0"]
    assert texts(r1, ".wrong") == texts(r1.locator(REPLIES), ".broke") == ["0"]


def test_a_hostile_case_stays_text_on_a_phone_and_can_be_linked(reports, project, server):
    server.answer = lambda call: HOSTILE if "New" in call.system else "fine"
    checks = [{"not_regex": "<img.*?>"}, {"not_contains": "</pre>"}]
    hostile = case("fine", id=HOSTILE_ID, category="<i>'\"", input="<u>", checks=checks)
    project.set_up(server).write("tests/fixtures/a.json", hostile)
    project.write(CASES, [case("fine")])
    project.save().write(SYSTEM, "New.\n</pre><script>alert(1)</script>\n")
    page = reports.open(project, **PHONE)
    assert page.title().startswith("promptreg")
    assert page.locator("script").count() == 1
    assert page.locator("img, b, i, u").count() == 0
    assert fits_the_screen(page)
    page.get_by_role("button", name="Filters").click()
    page.select_option("[name=category]", "<i>'\"")
    page.locator(".case:visible").get_by_text("Link to this case").click()
    page.reload()
    linked = page.locator(".linked")
    assert "<script>document.title" in linked.inner_text()
    assert texts(linked.locator(REPLIES), ".broke") == ["<img src=x onerror=alert(1)>", "</pre>"]


def test_the_page_follows_the_theme(reports, edited):
    page = reports.open(edited)
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_without_scripts_every_case_can_still_be_read(reports, edited):
    page = reports.open(edited, java_script_enabled=False)
    assert len(shown(page)) == 6
    assert not page.locator("form").is_visible()
    assert "Rule 200 " in card(page, "long").inner_text()


def test_a_result_can_still_be_copied_as_data(edited, monkeypatch):
    monkeypatch.chdir(edited.path)
    assert dataclasses.asdict(promptreg.check())["cases"][0]["id"] == "days"
    assert "evidence" not in edited.check().case("days")
