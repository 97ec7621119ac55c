"""Mustache and Handlebars blocks are rendered, or get a finding."""

import pytest

from tests.support.lint import MODEL, USER
from tests.support.project import CASES, SYSTEM, case

VIP = "{{#vip}}Offer a discount.{{/vip}}"
PAID = "{{#if paid}}Thanks{{/if}}"


def block_findings(report):
    return [each for each in report["lint"] if "block is sent as it is" in each["message"]]


@pytest.mark.parametrize(
    ("text", "style"),
    [
        (VIP, "mustache"),
        ("{{^vip}}\nNo discount.\n{{/vip}}", "mustache"),
        ("{{ # user.vip }}x{{ / user.vip }}", "mustache"),
        ("{{=<% %>=}}<%#vip%>x<%/vip%>", "mustache"),
        ("{{$title}}x{{/title}}", "mustache"),
        ("{{#vip}}\n```\ncode\n```\n{{/vip}}", "mustache"),
        ("Never write ``` in a reply. " + VIP, "mustache"),
        ("{{#if notes}}Notes: {{input}}{{/if}}", "handlebars"),
        ("{{~#each items as |item|~}}x{{~/each~}}", "handlebars"),
        ('{{#unless (eq a "b")}}x{{/unless}}', "handlebars"),
        ("{{#> layout}}x{{/layout}}", "handlebars"),
        ("{{{{raw}}}}x{{{{/raw}}}}", "handlebars"),
        ("{% if vip %}x{% endif %}", "jinja"),
    ],
)
@pytest.mark.parametrize("file", [SYSTEM, USER])
def test_a_block_that_would_be_sent_gets_a_warning(lint, text, style, file):
    (finding,) = block_findings(lint({file: "{{input}}\n" + text}))
    assert (finding["rule"], finding["file"], finding["line"]) == ("placeholder-style", file, 2)
    assert f"`template: {style}`" in finding["remedy"]


@pytest.mark.parametrize("style", ["single", "format"])
def test_so_does_one_in_another_style_without_blocks(lint, style):
    assert block_findings(lint({SYSTEM: VIP, MODEL: f"template: {style}"}))


@pytest.mark.parametrize(
    ("style", "text"), [("jinja", VIP), ("mustache", "{{#if notes}}Notes: {{notes}}{{/if}}")]
)
def test_a_block_of_another_language_than_the_style_is_an_error(lint, style, text):
    assert lint({SYSTEM: "{{input}}" + text, MODEL: f"template: {style}"}).code == 1


@pytest.mark.parametrize(
    ("style", "text", "sent"),
    [
        ("mustache", f"Hi. {VIP}{{{{notes}}}}", "Hi. late"),
        ("handlebars", f"{VIP}{{{{#if notes}}}}Notes: {{{{notes}}}}{{{{/if}}}}", "Notes: late"),
    ],
)
def test_the_advised_style_renders_it(project, server, style, text, sent):
    project.set_up(server, [case("a", vars={"vip": False, "notes": "late"})])
    project.write_all({SYSTEM: text, MODEL: f"template: {style}"})
    assert project.check()["lint"] == []
    assert server.calls[0].system == sent


@pytest.mark.parametrize(
    "files",
    [
        {SYSTEM: f"Like this:\n```hbs\n{PAID}\n```\n"},
        {SYSTEM: f"~~~\n{PAID}\n~~~\n"},
        {SYSTEM: f"````\n```\n{PAID}\n```\n````\n"},
        {SYSTEM: f"1. Like this:\n   ```\n   {PAID}\n   ```\n"},
        {SYSTEM: f"Write `{PAID}` or ``{PAID}``."},
        {SYSTEM: PAID, MODEL: "template: none"},
        {CASES: [case("a", input=f"a {PAID}")]},
    ],
)
def test_an_example_is_sent_as_written_with_no_finding(project, server, files):
    project.set_up(server, [case("a")]).write_all(files)
    assert project.check()["lint"] == []
    assert PAID in server.calls[0].system + server.calls[0].user
