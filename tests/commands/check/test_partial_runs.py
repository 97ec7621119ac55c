"""What a report says of the cases that did not run, or could not be checked."""

import pytest

from tests.support.attachments import RECEIPT, bookkeeper, png, receipt
from tests.support.cases import ignoring, low, many
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import failure

MARKDOWN = ("check", "--format", "markdown")
SHEET = "tests/fixtures/sheet.csv"


@pytest.mark.parametrize("name", ["text", "markdown", "html", "junit"])
def test_accuracy_says_when_it_covers_only_some_cases(project, server, name):
    server.answer = "yes"
    rows = "".join(f"r{n},q{n},low,yes\n" for n in range(19))
    project.set_up(server, [{"id": "a", "input": "a", "expected": "yes"}])
    project.write(SHEET, "id,input,severity,expected\n" + rows)
    assert not project.save().run("check", "--format", name).says("covers only")
    project.write(SHEET, project.read(SHEET).replace("q3,low,yes", "q3,low,no"))
    assert project.changed()["versions"][0]["left_out"] == 19
    ran = project.run("check", "--staged", "--changed", "--format", name)
    assert ran.says("Accuracy covers only 1 of the 20 cases with an expected answer.")


def test_accuracy_counts_only_the_cases_that_have_expected(project, server):
    labelled = [{"id": name, "input": name, "expected": "yes"} for name in "ab"]
    server.answer = "yes"
    project.set_up(server, [*labelled, case("yes"), case("later", skip="soon")])
    assert not project.run("check").says("covers only")
    assert project.run("check", "--case", "a").says("covers only 1 of the 2 cases")


@pytest.mark.parametrize("name", ["text", "markdown", "html"])
def test_the_score_changes_over_the_cases_that_both_sides_have(project, server, name):
    def says(text):
        arrow = "->" if name == "text" else "\N{RIGHTWARDS ARROW}"
        return project.run("check", "--format", name).says(text.replace("->", arrow))

    project.set_up(server, [*low(3), case("woken", skip="soon")]).check()
    project.save().write_all({SYSTEM: ignoring("t2"), CASES: [*low(4), case("woken")]})
    assert says("4/5; 3/3 -> 2/3 on the cases that both sides have (1 new, 1 no longer skipped)")
    project.save().write(CASES, low(2))
    assert says("score 2/2; 2/2 -> 2/2 on the cases that both sides have (3 removed)")


def test_a_table_of_models_says_how_many_cases_ran(shop):
    assert shop.run("check", "--model", "new", "--case", "refunds").says("cases run 1 of 3 1 of 3")
    assert not shop.run("check", "--model", "new").says("cases run")


def test_skipped_cases_are_counted(project, server):
    project.set_up(server, [case("a"), *many(19, skip="until May")])
    assert project.run("check").says("score 1/1, 19 skipped. Passed.")
    ran = project.run(*MARKDOWN)
    assert ran.says("1 of 20 cases ran and passed. 19 skipped.")
    assert ran.says("`t4` and 14 more") and ran.output.count("until May") == 1


def test_identical_errors_do_not_push_out_another(project, server):
    server.answer = lambda call: failure(400, "odd one" if call.user == "t29" else "the usual")
    section = project.set_up(server, many(30)).run(*MARKDOWN).output.split("### Error")[1]
    assert section.count("the usual") == section.count("odd one") == 1
    assert "and 24 more" in section and "Left out" not in section


@pytest.mark.parametrize("text", ["total 13", "total 12"])
def test_an_edited_attachment_is_named_even_if_the_reply_is_the_same(project, server, text):
    bookkeeper(project, server, receipt()).save().check()
    assert not project.run(*MARKDOWN).says("was edited")
    project.write(RECEIPT, png(text) + b"\0")
    assert project.run(*MARKDOWN).says(f"`{RECEIPT} was edited`, in `receipt`")
    assert project.run("check").says(f"{RECEIPT} was edited") == (text == "total 13")


def test_lost_cases_that_have_a_marker_need_a_new_text(project, server):
    cases = low(10)
    for each in cases[:3]:
        each["known_failure"] = "shaky"
    project.set_up(server, cases).save().write(SYSTEM, ignoring("t0", "t1", "t2"))
    ran = project.run("check")
    assert ran.code == 1 and not ran.says("give the lost cases")
    assert ran.says("change the text of `known_failure` in t0, t1, t2")
    project.write(CASES, project.read(CASES).replace("shaky", "lost"))
    assert project.run("check").code == 0


def test_nothing_changed_is_said_by_hand_but_not_in_a_hook(shop):
    ran = shop.save().run("check", "--changed")
    assert ran.code == 0 and ran.says("nothing that promptreg reads has changed")
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\npromptreg check --staged --changed\n")
    (shop.path / ".git/hooks/pre-commit").chmod(0o755)
    shop.write("README.md", "Hello")
    assert shop.commit().output == ""
