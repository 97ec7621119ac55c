"""Small images and PDFs, and a model that reads them."""

import base64
import json
import re
import struct
import zlib

from tests.support.judge import verdict
from tests.support.project import case

RECEIPT = "tests/fixtures/files/receipt.png"
INVOICE = "tests/fixtures/files/invoice.pdf"


def _chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(text):
    """A picture of 3 by 2 pixels that browsers open, with `text` as its comment."""
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (
            _chunk(b"IHDR", struct.pack(">IIBBBBB", 3, 2, 8, 0, 0, 0, 0)),
            _chunk(b"tEXt", f"Comment\0<<{text}>>".encode()),
            _chunk(b"IDAT", zlib.compress(bytes(8))),
            _chunk(b"IEND", b""),
        )
    )


def pdf(text):
    return f"%PDF-1.4\n%\xe2\xe3\n% <<{text}>>\n%%EOF\n".encode("latin-1")


def encoded(content):
    return base64.b64encode(content).decode()


def files_in(call):
    return [base64.b64decode(each) for each in re.findall(r';base64,(.*?)"', json.dumps(call.body))]


def reading_bot(call):
    """Repeats the text in each file. As the judge, it likes any reply."""
    if call.is_judge:
        return verdict(reason="Right.", score=5)
    texts = re.findall(rb"<<(.*?)>>", b"".join(files_in(call)))
    return f"I read {b' and '.join(texts).decode() or 'nothing'}."


def receipt(**fields):
    asked = {"input": "What is the total?", "attachments": ["files/receipt.png"]}
    return case("receipt", **asked | {"checks": [{"contains": "total 12"}]} | fields)


def bookkeeper(project, server, *cases, **config):
    server.answer = reading_bot
    project.write_all({RECEIPT: png("total 12"), INVOICE: pdf("due May")})
    return project.set_up(server, list(cases) or [receipt()], **config)
