"""Front matter gets a warning, whether it is sent or left out."""

import pytest

from tests.support.lint import MODEL, USER
from tests.support.project import CASES, SYSTEM, case
from tests.support.sources import declare, sent

BLOCK = "---\ntitle: Support bot\nversion: 3\n---\n"
LINE_ENDS = ["\n", "\r\n", "\r", "\r\r\n"]


@pytest.mark.parametrize("line_end", LINE_ENDS)
@pytest.mark.parametrize("file", [SYSTEM, USER, "prompt/v2.txt"])
def test_in_a_version_it_gets_a_warning(lint, file, line_end):
    report = lint({file: ("\ufeff" + BLOCK + "{{input}}\n").replace("\n", line_end)})
    assert (report.code, report.findings) == (0, [("front-matter", file, 1, 1)])


def test_so_it_does_in_an_included_template(lint):
    files = {SYSTEM: "{% include 'tone.md' %}", MODEL: "template: jinja"}
    report = lint(files | {"prompt/v1/tone.md": BLOCK + "Be kind."})
    assert report.findings == [("front-matter", "prompt/v1/tone.md", 1, 1)]


def test_it_is_still_sent_so_that_recordings_keep_their_keys(shop, server):
    shop.write(SYSTEM, BLOCK + "Be brief.\n")
    assert shop.check().code == 0
    assert server.calls[0].system == BLOCK + "Be brief.\n"


@pytest.mark.parametrize("line_end", LINE_ENDS)
def test_under_sources_it_is_left_out_with_a_warning(project, server, line_end):
    text = BLOCK.replace("\n", line_end) + "Be brief."
    declare(project, server, {"p.md": text}, {"system": "p.md"})
    assert sent(project, server)[0] == ("system", "Be brief.")
    assert project.json("lint").findings == [("front-matter", "p.md", 1, 1)]


@pytest.mark.parametrize(
    "files",
    [
        {SYSTEM: "---\nNever promise a refund.\n---\nBe brief."},
        {SYSTEM: "---\n- Be brief.\n- Be kind.\n---\n"},
        {SYSTEM: "---\nRules: be brief: always\n---\n"},
        {SYSTEM: "Start each page like this:\n" + BLOCK},
        {CASES: [case("a", input=BLOCK)]},
        {"prompt/v1/messages.yaml": [{"role": "assistant", "content": BLOCK}]},
    ],
)
def test_prose_and_examples_get_no_finding(lint, files):
    assert lint(files).findings == []
