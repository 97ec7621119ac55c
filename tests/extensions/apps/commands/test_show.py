"""`show` and `try` on an application's case."""


def test_show_gives_the_settings_and_each_step_with_no_call(app, project, server):
    app.accept()
    ran = project.run("show", "order", "--allow-code")
    assert ran.code == 0 and not server.calls
    for said in ("Finds an order.", "Be helpful.", "It is shipped.", "recorded in", "outcome pass"):
        assert ran.says(said), said


def test_show_says_that_a_reply_is_not_stored(app, project, server):
    ran = project.run("show", "order", "--allow-code")
    assert ran.says("has no stored reply") and not server.calls


def test_show_gives_the_end_of_a_crash(app, project):
    app.accept().first_does("raise KeyError('no such shop')")
    ran = project.run("show", "order", "--allow-code")
    assert ran.says("no such shop") and ran.says("outcome fail")


def test_show_runs_nothing_without_allow_code(app, project):
    app.accept()
    ran = project.run("show", "order")
    assert ran.code == 3 and ran.says("--allow-code")


def test_try_grades_a_text_without_running_the_application(app, project):
    app.first_does("raise KeyError")
    assert project.run("try", "refunds", "--reply", "We give refunds.").code == 0
    assert project.run("try", "refunds", "--reply", "No.").code == 1


def test_add_makes_a_case_for_an_application(app, project):
    ran = project.run("add", "new", "--input", "Where is order 7?", "--contains", "shipped")
    assert ran.code == 0
    assert app.check().case("new")["outcome"] == "pass"


def test_init_gives_an_application_its_first_case_and_no_prompt(app, project):
    (project.path / "tests/fixtures/helpdesk/cases.yaml").unlink()
    ran = project.run("init")
    assert ran.code == 0 and ran.says("promptreg check --allow-code")
    assert not (project.path / "prompt").exists()
    assert app.check().by_id("outcome") == {"first-case": "pass"}
