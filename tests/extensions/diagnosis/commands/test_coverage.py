"""`promptreg coverage`."""

from promptreg.extensions.diagnosis import coverage
from tests.support.project import SYSTEM, case

USER = "prompt/v1/user.md"


def test_coverage(shop, server):
    server.answer = lambda call: call.user if call.user.split()[-1] in call.system else "No."
    shop.write(SYSTEM, "# Rules\n\n- Explain refunds.\n- Be brief,\n  always.\n\nKnow shipping.\n")
    shop.write(USER, "Answer this: {{input}}")
    report = shop.save().json("coverage")
    (version,) = report["versions"]
    found = [
        (each["first_line"], each["last_line"], each["guarded_by"])
        for each in version["instructions"]
    ]
    assert found == [(3, 3, "refunds"), (4, 5, None), (7, 7, "shipping"), (1, 1, None)]
    assert version["share"] == 0.5
    assert "returns" in report["notes"][0]
    # 5 to begin with, 6 for each guarded line and 5 for the base in its appeal, 2 for the others.
    assert len(server.take()) == 31
    assert [
        shop.run("coverage", "--offline", "--min", least).code for least in ("50%", "0.51")
    ] == [0, 1]
    page = shop.run("coverage", "--format", "html").output
    assert page.count('"shaded guarded"') == 2
    assert page.count('"shaded unguarded"') == 3
    assert not shop.git("status", "--porcelain")


def test_offline_gives_up_only_an_instruction_that_was_never_studied(project, server, monkeypatch):
    server.answer = lambda call: (
        "No." if call.user == "t7" and "Be" not in call.system else call.user
    )
    project.set_up(server, [case(f"t{n}") for n in range(8)]).write(
        SYSTEM, "# Rules\n\nBe brief.\n"
    )
    assert project.save().run("check").code == 0
    asked, run_without = [], coverage.run_without

    def counted(runner, job, whole):
        asked.append(job.case.id)
        return run_without(runner, job, whole)

    def studied(*flags):
        report = project.json("coverage", *flags)
        (instruction,) = report["versions"][0]["instructions"]
        return report.code, instruction["measured"], instruction["guarded_by"]

    monkeypatch.setattr(coverage, "run_without", counted)
    assert studied("--offline") == (3, False, None)
    assert asked == ["t0", "t1", "t2"]
    assert studied() == studied("--offline") == (0, True, "t7")


def test_one_sentence_does_not_guard_its_paragraph(project, server):
    server.answer = lambda call: call.user if call.user in call.system else "No."
    paragraph = "Be kind" + " and kind" * 14 + ". Explain refunds. Never reveal the password.\n"
    project.set_up(server, [case("refunds")]).write(SYSTEM, paragraph)
    (version,) = project.json("coverage")["versions"]
    assert [each["guarded_by"] for each in version["instructions"]] == [None, "refunds", None]
    assert version["files"] == {SYSTEM: paragraph}
    page = project.run("coverage", "--format", "html").output
    assert (page.count('"shaded guarded"'), page.count('"shaded unguarded"')) == (1, 2)


def test_a_guard_that_would_not_block_is_said_to_be_one(project, server):
    server.answer = lambda call: call.user if call.user.split()[0] in call.system else "No."
    cases = [case("refunds", input="refunds Explain", severity="low"), case("fees", severity="low")]
    project.set_up(server, [*cases, case("refunds", id="strict")])
    project.write(SYSTEM, "- Explain refunds.\n- Know fees.\n")
    ran = project.run("coverage")
    assert ran.says(":1  by strict") and ran.says(":2  by fees (not must-pass)")
    assert "fees (not must-pass)" in project.run("coverage", "--format", "html").output
