"""What was edited, and what is marked for it, in a real browser."""

from tests.support.agent import and_eight, calling, helpdesk, where
from tests.support.browser import at_each_width, card, fits_the_screen, is_in_view, texts
from tests.support.project import CASES, SYSTEM, case
from tests.support.review import POLICY
from tests.support.server import failure


def test_the_edit_is_named_and_its_words_are_marked(reports, project, server):
    server.answer = lambda call: f"About {call.user}.\r\nBye."
    project.set_up(server, [case("a", input="other"), case("b")]).write(SYSTEM, f"-- x\n{POLICY}\n")
    project.check()
    project.save().write(SYSTEM, POLICY.replace("Rule 450 of", "Rule 450 beside") + "\n")
    project.write("prompt/model.yaml", {"model": "newer", "base_url": server.url})
    project.write(CASES, [case("a"), case("b", checks=[{"contains": "about"}])])
    page = reports.open(project)
    assert page.inner_text(".edit summary") == (
        'What was edited: model ("bot" → "newer"), v1/system.md'
    )
    assert texts(page, ".diff .removed")[0] == "-- x"
    assert texts(page, ".diff ins:visible") == ["beside", "newer"]
    assert "Rule 200 " not in page.inner_text(".edit")
    page.get_by_role("link", name="checks of 2 cases changed").click()
    a, b = card(page, "a"), card(page, "b")
    assert texts(a, "h4") == ["Input was", "Input now", "Reply was", "Reply now"]
    assert texts(a, "pre") == ["other", "a", "About other.\nBye.", "About a.\nBye."]
    assert texts(b, "p.wary") == ["The case's checks changed."]
    assert texts(b, "h4")[:2] == ["Checks removed", "Checks added"]
    assert texts(b, ".sides pre")[:2] == ['contains: "b"', 'contains: "about"']
    assert all(fits_the_screen(page) for _ in at_each_width(page))


def test_an_error_leaves_the_score_of_the_rest(project, server):
    def answer(call):
        return failure(400) if "New" in call.system and call.user == "returns" else call.user

    server.answer = answer
    project.set_up(server).check()
    project.save().write(SYSTEM, "New.")
    page = project.run("check", "--format", "html").stdout
    assert "<p>2 passed, 1 error of 3; 2/2 → 2/2 on the cases checked" in page


def test_a_conversation_points_at_the_turn_that_fails(reports, project, server):
    helpdesk(project, server, where(then=and_eight()))
    agent = server.answer

    def wordy(call):
        said = agent(call)
        return f"Well. {said}" if "VAGUE" in call.system and isinstance(said, str) else said

    server.answer = wordy
    project.check()
    project.save().write(SYSTEM, "VAGUE")
    page = reports.open(project)
    assert texts(page, ".failing h4")[0] == "Step 4" and not page.locator(".parting").count()
    assert "first differ at step 2" in page.inner_text(".where.faint")
    for _ in at_each_width(page):
        page.get_by_role("button", name="Show where").first.click()
        assert is_in_view(page.locator(".fails"))


def test_only_the_call_that_made_the_difference_is_marked(reports, project, server):
    def answer(call):
        if any(each["role"] == "tool" for each in call.messages):
            return "Done."
        return calling(("track", {"order": 7}), ("track", {"order": 8 + ("New" in call.system)}))

    cases = [
        where(id=name, checks=[{"tool_call": {"name": "track", "arguments": {"order": order}}}])
        for name, order in (("lost", 8), ("fixed", 9))
    ]
    helpdesk(project, server, *cases)
    server.answer = answer
    project.check()
    project.save().write(SYSTEM, "New.")
    page = reports.open(project)
    eight, nine = ['track({"order": 8})'], ['track({"order": 9})']
    lost, fixed = (card(page, each).locator(".steps") for each in ("lost", "fixed"))
    assert (texts(lost, ".was .met"), texts(lost, ".broke")) == (eight, nine)
    assert (texts(fixed, ".broke"), texts(fixed, ".now .met")) == (eight, nine)


def test_a_call_is_red_only_in_the_turn_that_forbids_it(reports, project, server):
    again = {"input": "And order 7?", "checks": [{"no_tool_call": "track"}]}
    page = reports.open(helpdesk(project, server, where(then=[again])))
    marks = [texts(step, ".broke") for step in page.locator(".steps li").all()]
    assert marks == [[], [], ['track({"order": 7})'], []]
    assert texts(page, ".failing h4") == ["Step 3"]


def test_an_extra_key_that_breaks_the_schema_is_marked(project, server):
    server.answer = '{"note": "a", "more": [1]}'
    project.set_up(server, [case("note")])
    schema = {"properties": {"note": {}}, "additionalProperties": False}
    project.write("prompt/v1/schema.json", schema)
    written = project.run("check", "--format", "html").stdout.replace("&quot;", '"')
    assert '"a", <mark class="broke">"more": [1]</mark>}' in written


def test_a_sheets_spelling_of_a_date_or_a_name_is_marked_as_it_was_graded(project, server):
    server.answer = '{"due": "2026-03-25", "grand_total": 7}'
    project.set_up(server).write(SYSTEM, "Write dates as YYYY-MM-DD.")
    (project.path / CASES).unlink()
    project.write(
        "tests/fixtures/a.csv", "id,input,expected.due,EXPECTED.GRAND TOTAL\na,a,25.03.2026,8\n"
    )
    assert [each["correct"] for each in project.check().case("a")["fields"]] == [True, False]
    written = project.run("check", "--format", "html").stdout
    assert written.count('<mark class="broke">7</mark>') == written.count('"broke">') - 1 > 0
