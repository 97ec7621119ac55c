"""How attachments are written, and what is refused."""

import json

import pytest

from promptreg import limits
from tests.support.apps import ORDER_CASE, Helpdesk
from tests.support.attachments import RECEIPT, bookkeeper, files_in, pdf, png, receipt
from tests.support.project import CASES, SYSTEM

TABLE = "tests/fixtures/table.csv"
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"


@pytest.mark.parametrize(
    "cell",
    [
        "files/receipt.png, files/May, 2.pdf",
        "files/receipt.png;files/May, 2.pdf;",
        " files\\receipt.png\r\n./files/May, 2.pdf\r\n",
        "[files/receipt.png, 'files/May, 2.pdf']",
    ],
)
def test_a_cell_as_people_type_it(project, server, cell):
    bookkeeper(project, server).write("tests/fixtures/files/May, 2.pdf", pdf("late"))
    project.write(TABLE, f'id,input,Attachments,contains\nboth,Hi,"{cell}",read\nnone,Hi,,read\n')
    replies = project.check().by_id("reply")
    assert (replies["both"], replies["none"]) == ("I read total 12 and late.", "I read nothing.")


def test_a_column_stays_a_variable_where_the_prompt_uses_it(project, server):
    bookkeeper(project, server, receipt(vars={"attachments": "none"}))
    project.write(SYSTEM, "Enclosed: {{attachments}}")
    project.write(TABLE, "id,input,attachments,contains\nmail,Hi,two photos,read\n")
    assert project.check().code == 0
    assert "Enclosed: two photos" in [call.system for call in server.calls]


def test_json_with_defaults_in_a_subfolder(project, server):
    defaults = {"input": "Hi", "attachments": ["../files/invoice.pdf"], "checks": {"contains": "I"}}
    cases = [{"id": "default"}, {"id": "none", "attachments": []}]
    bookkeeper(project, server)
    project.write("tests/fixtures/bills/cases.json", {"defaults": defaults, "cases": cases})
    replies = project.check().by_id("reply")
    assert (replies["default"], replies["none"]) == ("I read due May.", "I read nothing.")


@pytest.mark.parametrize(
    ("start", "media_type"),
    [
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "image/jpeg"),
        (b"GIF89a", "image/gif"),
        (b"RIFF\n\0\0\0WEBPVP8 ", "image/webp"),
        (b"\xef\xbb\xbf\r\n%PDF-1.7", "application/pdf"),
    ],
)
def test_the_content_gives_the_type_whatever_the_name(project, server, start, media_type):
    bookkeeper(project, server).write(RECEIPT, start + b"<<total 12>>\r\n")
    assert project.check().code == 0
    assert f"data:{media_type};base64," in json.dumps(server.calls[0].body)
    assert files_in(server.calls[0]) == [start + b"<<total 12>>\r\n"]


def only_error(project, server):
    report = project.check()
    (finding,) = (each for each in report["lint"] if each["level"] == "error")
    assert (report.code, server.calls) == (1, [])
    return finding


@pytest.mark.parametrize(
    ("written", "rule", "says"),
    [
        ("files/absent.png", "missing-file", "is not in the work tree"),
        ("files", "missing-file", "is not in the work tree"),
        ("../../../outside.png", "missing-file", "is outside the repository"),
        ("/scans/receipt.png", "missing-file", "is an absolute path"),
        ("files/link.png", "missing-file", "leaves the repository"),
        ("https://example.com/a.png", "missing-file", "is a URL"),
        ({"file": "files/receipt.png"}, "wrong-type", "must be a path"),
    ],
)
def test_a_path_that_is_refused(project, server, written, rule, says):
    bookkeeper(project, server, receipt(attachments=[written])).write("../outside.png", png("x"))
    (project.path / "tests/fixtures/files/link.png").symlink_to("../../../../outside.png")
    finding = only_error(project, server)
    assert (finding["rule"], finding["file"], finding["line"]) == (rule, CASES, 6)
    assert says in finding["message"]


@pytest.mark.parametrize(
    ("content", "rule", "says"),
    [
        (b"", "attachment-invalid", "is empty"),
        (b"\0\0\0\x18ftypheic", "attachment-invalid", "is not a PNG, JPEG, GIF, WebP or PDF"),
        (LFS_POINTER, "missing-file", "is a Git LFS pointer"),
        (limits.FILE_BYTES + 1, "missing-file", "is larger than 16 MiB"),
    ],
)
def test_a_file_that_is_refused(project, server, content, rule, says):
    content = png("x").ljust(content) if isinstance(content, int) else content
    bookkeeper(project, server, lint={"ignore": [rule]}).write(RECEIPT, content)
    finding = only_error(project, server)
    assert finding["rule"] == rule and f"{RECEIPT} {says}" in finding["message"]


def test_files_that_are_too_large_together(project, server):
    bookkeeper(project, server, receipt(attachments=["files/receipt.png"] * 3))
    project.write(RECEIPT, png("x").ljust(11 * limits.MIB))
    assert "together larger than 32 MiB" in only_error(project, server)["message"]


@pytest.mark.parametrize(
    ("name", "rules"), [("invoice.pdf", ["provider-unsupported"]), ("receipt.png", [])]
)
def test_a_provider_that_would_not_read_it(project, server, no_sockets, name, rules):
    bookkeeper(project, server, receipt(attachments=f"files/{name}"))
    project.write("prompt/model.yaml", {"model": "claude-haiku-5", "provider": "anthropic"})
    no_sockets()
    assert [each[0] for each in project.json("lint").findings] == rules


def test_an_application_takes_none(project, server):
    Helpdesk(project, server, [ORDER_CASE | {"attachments": "../files/receipt.png"}])
    project.write(RECEIPT, png("x"))
    assert "not given a case's `attachments`" in only_error(project, server)["message"]


@pytest.mark.parametrize(("text", "rules"), [("total 12", ["duplicate-request"]), ("other", [])])
def test_cases_are_duplicates_only_if_their_files_are(project, server, text, rules):
    bookkeeper(project, server, receipt(), receipt(id="other", attachments="files/other.png"))
    project.write("tests/fixtures/files/other.png", png(text))
    assert [each[0] for each in project.json("lint").findings] == rules
