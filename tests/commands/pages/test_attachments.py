"""The page shows a case's images, offers its PDFs, and holds each file once."""

import pytest

from promptreg import limits
from tests.support.attachments import RECEIPT, bookkeeper, encoded, pdf, png, receipt
from tests.support.browser import PHONE, card, fits_the_screen, shown, texts


@pytest.fixture
def sharing(project, server):
    both = ["files/receipt.png", "files/invoice.pdf"]
    cases = (receipt(id=f"c{n}", input=f"Total {n}?", attachments=both) for n in range(3))
    return bookkeeper(project, server, *cases)


def test_each_file_is_stored_once(sharing):
    written = sharing.run("check", "--format", "html").stdout
    assert [written.count(encoded(each)) for each in (png("total 12"), pdf("due May"))] == [1, 1]


@pytest.mark.parametrize("case_id", ["c0", "c2"])
def test_every_case_shows_its_image_and_offers_its_pdf(reports, sharing, case_id):
    page = reports.open(sharing)
    opened = card(page, case_id)
    opened.locator("img").scroll_into_view_if_needed()
    assert opened.locator("img").evaluate("(img) => img.decode().then(() => img.naturalWidth)") == 3
    with page.expect_download() as started:
        opened.get_by_text("Download the PDF").click()
    assert started.value.suggested_filename == "invoice.pdf"
    assert started.value.path().read_bytes() == pdf("due May")


def test_a_file_that_was_edited_stands_beside_the_bases(reports, project, server):
    bookkeeper(project, server).run("record")
    project.save().write(RECEIPT, png("total 99"))
    opened = card(reports.open(project), "receipt")
    sources = [each.get_attribute("src").split(",")[1] for each in opened.locator("img").all()]
    assert sources == [encoded(png("total 99")), encoded(png("total 12"))]
    assert texts(opened, "figcaption")[1].startswith(f"In the base: {RECEIPT}")


def test_a_files_name_is_text_and_can_be_searched_for(reports, project, server):
    name = 'files/"><b onclick=x>' + "long" * 40 + ".pdf"
    bookkeeper(project, server, receipt(), receipt(id="odd", attachments=name))
    project.write(f"tests/fixtures/{name}", pdf("total 12"))
    page = reports.open(project, **PHONE)
    page.fill("[name=search]", "<b onclick")
    assert shown(page) == ["odd"]
    assert name in texts(card(page, "odd"), "figcaption")[0]
    assert page.locator("b").count() == 0 and fits_the_screen(page)


def test_a_full_page_keeps_the_files_of_its_worst_cases(project, server, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ATTACHMENT_BYTES", len(png("total 99")))
    bookkeeper(project, server, receipt(), receipt(id="wrong", attachments="files/wrong.png"))
    project.write("tests/fixtures/files/wrong.png", png("total 99"))
    written = project.run("check", "--format", "html").stdout
    assert encoded(png("total 99")) in written and encoded(png("total 12")) not in written
    assert RECEIPT in written and "no room for this file" in written
