"""Every format tells the verdict, and keeps a hostile reply as text."""

import json
import os
import re
import shutil
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from tests.support.project import CASES, ROOT, SYSTEM, case

HOSTILE = (
    "<script>document.title='owned'</script><img src=x onerror=alert(1)> ]]> a | b\n"
    "::error::owned\n  ::set-output name=a::b\r::warning::owned ##[error]owned\n"
    "\x1b[2J\x1b]0;owned\x07 \x9b \x00 \u202e \ud800 %0A\n"
    "``` </pre></details> [link](http://example.com) @someone **bold**\n\n# heading"
)
HOSTILE_ID = "::error::<b>x</b>|,\x1b[31m"


@pytest.fixture
def hostile(project, server):
    server.answer = lambda call: HOSTILE if "New" in call.system else "fine"
    project.set_up(server).write(
        "tests/fixtures/a.json", case("fine", id=HOSTILE_ID, category="<i>'\"", input="<u>")
    )
    (project.path / CASES).unlink()
    project.check()
    project.save().write(SYSTEM, "New.\n</pre><script>alert(1)</script>\n\n```\n::error::owned\n")
    return project


@pytest.fixture
def mixed(project, server):
    cases = [
        case("returns", category="orders"),
        case("prices", severity="low"),
        case("later", skip="not yet"),
    ]
    project.set_up(
        server, [*cases, case("refunds", category="money"), case("fixed", severity="high")]
    )
    project.write(SYSTEM, "IGNORE fixed\n")
    project.check()
    project.save().write(SYSTEM, "IGNORE refunds\nIGNORE prices\n")
    return project


@pytest.mark.parametrize(
    "command",
    [["check", "--format", name] for name in ("text", "json", "junit", "markdown", "html")]
    + [["check", "-v"], ["blame", "-v"], ["show", "*"], ["coverage"], ["record"]],
)
def test_no_format_lets_a_reply_drive_a_terminal_or_a_runner(hostile, command):
    hostile.check()
    output = hostile.run(*command).output
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)
    assert not re.search(r"(?m)^\s*::|##\[", output)
    assert "error" in output or "owned" in output


def test_json_keeps_the_reply_exactly(hostile):
    assert hostile.check().case(HOSTILE_ID)["reply"] == HOSTILE


def test_xml_keeps_the_reply_as_text(hostile):
    failure = ElementTree.fromstring(hostile.run("check", "--format", "junit").output).find(
        ".//failure"
    )
    assert "<script>" in failure.text
    assert "]]> a | b\n::error::owned" in failure.text
    assert not len(failure)


def test_markdown_keeps_the_reply_as_text(hostile):
    page = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(hostile.run("check", "--format", "markdown").output)
    )
    tags = set(re.findall(r"<(\w+)", page))
    assert tags <= {
        "h2",
        "h3",
        "code",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "details",
        "summary",
        "pre",
        "ul",
        "li",
    }
    assert page.count("<td>") == 6
    assert page.count("</pre>") == 1
    assert "a | b" in page


def test_annotations_hold_only_our_own_commands(hostile):
    lines = hostile.run("check", "--format", "github").output.splitlines()
    assert [line.split(" ")[0] for line in lines] == ["::error", "::warning", "::error"]
    assert lines[0].startswith(
        "::error file=tests/fixtures/a.json,line=1,title=%3A%3Aerror%3A%3A<b>x</b>|%2C"
    )


def test_annotations_are_on_by_themselves_in_actions(mixed):
    assert "::error" not in mixed.run("check").output
    os.environ["GITHUB_ACTIONS"] = "true"
    line = mixed.read(CASES).splitlines().index("- id: refunds") + 1
    ran = mixed.run("check")
    assert ran.says("REGRESSED")
    assert ran.says(f"::error file={CASES},line={line},title=refunds regressed::")
    mixed.write(SYSTEM, "{{oops}}")
    assert mixed.run("lint").says(f"::error file={SYSTEM},line=1,col=1,title=missing-variable::")


@pytest.mark.parametrize("arguments", [[], ["--dry-run"], ["--offline"], ["--strict"]])
def test_json_fits_the_published_schema(mixed, arguments):
    mixed.write("tests/fixtures/spare.yaml", case("spare", vars={"unused": 1}))
    jsonschema.validate(
        dict(mixed.check(*arguments)), json.loads((ROOT / "schemas/report.json").read_text())
    )


def test_json_fields(mixed):
    report = mixed.check()
    summary = {
        "total": 5,
        "passed": 2,
        "failed": 2,
        "errors": 0,
        "skipped": 1,
        "pass_rate": 0.5,
        "calls": 6,
        "cost_usd": None,
    }
    assert report["format"] == 1
    assert report["result"] == "blocked"
    assert report["target"] == "work tree"
    assert report["base"] == "HEAD"
    assert summary.items() <= report["summary"].items()
    assert report["by_category"]["money"]["failed"] == 1
    assert (
        report.case("refunds").items()
        >= {
            "prompt": "default",
            "version": "v1",
            "category": "money",
            "severity": "critical",
            "outcome": "fail",
            "change": "regressed",
            "blocking": True,
            "flaky": False,
            "reply": "I cannot help.",
            "base_reply": "About refunds.",
            "reasons": ['missing "refunds" in 3 of 3 samples'],
        }.items()
    )


def test_report_files(mixed):
    names = ("out/a.xml", "out/a.md", "out/a.html", "out/a.txt", "out/runs/", "out/runs")
    assert mixed.run("check", *(word for name in names for word in ("--report", name))).code == 1
    totals = ElementTree.parse(mixed.path / "out/a.xml").getroot().attrib
    assert totals["tests"] == "5"
    assert totals["failures"] == "1"
    assert totals["skipped"] == "2"
    assert mixed.read("out/a.md").index("refunds") < mixed.read("out/a.md").index("Fixed")
    runs = [each.name for each in mixed.path.glob("out/runs/*")]
    assert len(runs) == 2
    assert all(
        re.fullmatch(r"promptreg-\d{4}-\d\d-\d\dT[\d-]{8}Z(-2)?\.json", each) for each in runs
    )
    assert mixed.run("check", "--report", "a.pdf").code == 2
    assert mixed.run("check", "--report", f"{SYSTEM}/a.json").says("Cannot write")


def test_junit_fails_when_only_the_score_blocks(project, server):
    project.set_up(server, [case("a1", severity="low")], min_score=1).write(SYSTEM, "IGNORE a1")
    failure = ElementTree.fromstring(project.run("check", "--format", "junit").output).find(
        ".//failure"
    )
    assert "min_score" in failure.get("message")


def test_text_fits_80_columns_and_stays_short(project, server):
    os.environ["COLUMNS"] = "80"
    project.set_up(server, [case(f"t{number}") for number in range(100)]).check()
    server.answer = "word " * 500
    project.save().write(SYSTEM, "New.")
    lines = project.run("check").output.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 90
    assert "\x1b" not in "".join(lines)


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, project, **options):
    project.run("check", "--report", "report.html")
    page = browser.new_page(**options)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto((project.path / "report.html").as_uri())
    assert len(requests) == 1
    assert not errors
    return page


def test_html_in_a_browser(browser, mixed):
    page = opened(browser, mixed)

    def shown():
        return page.locator(".case:visible > summary strong").all_inner_texts()

    assert shown() == ["refunds", "prices", "fixed", "later", "returns"]
    was, now = page.locator(".case").first.locator(".sides pre").all()
    assert was.locator("del").inner_text() == "About refunds."
    assert now.locator("ins").inner_text() == "I cannot help."
    assert was.bounding_box()["y"] == now.bounding_box()["y"]
    assert page.locator(".diff ins").all_inner_texts() == ["+IGNORE refunds", "+IGNORE prices"]
    for name, value, expected in (
        ("severity", "low", ["prices"]),
        ("category", "orders", ["returns"]),
    ):
        page.select_option(f"[name={name}]", value)
        assert shown() == expected
        page.select_option(f"[name={name}]", index=0)

    page.focus("[name=change]")
    page.keyboard.type("f")
    assert shown() == ["fixed"]
    assert page.inner_text("output") == "1 of 5 shown"
    for key in ("Tab",) * 5 + ("Enter",):
        page.keyboard.press(key)
    assert page.get_by_text("About fixed.").is_visible()

    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_html_keeps_a_reply_as_text_on_a_narrow_screen(browser, hostile):
    page = opened(browser, hostile, viewport={"width": 340, "height": 700})
    assert page.title().startswith("promptreg")
    assert page.locator("script").count() == 1
    assert page.locator("img, b, i, u").count() == 0
    assert "<script>document.title" in page.inner_text(".case")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
