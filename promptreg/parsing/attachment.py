"""An image or a PDF that a case sends with its message."""

import re
from dataclasses import field
from weakref import WeakValueDictionary

from promptreg.frozen import frozen
from promptreg.identity import identified
from promptreg.parsing.findings import Invalid, Place
from promptreg.unreported import UNREPORTED

PDF = "application/pdf"
# The first bytes decide, since a saved image's name often says another type than it has.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
    PDF: rb".{0,1024}%PDF-[12]\.",
}


@identified("Attachment", by="name media_type size sha256")
@frozen
class Attachment:
    """An image or a PDF, with its bytes. The JSON report has each field but `content`."""

    # Its path in the repository.
    name: str
    media_type: str
    size: int
    sha256: str
    content: bytes = field(repr=False, metadata=UNREPORTED, compare=False)

    @property
    def is_image(self) -> bool:
        return self.media_type != PDF

    def data_url(self) -> str:
        from base64 import b64encode

        return f"data:{self.media_type};base64,{b64encode(self.content).decode()}"


# So that a file which the base and the target share is in memory once.
_IN_USE: WeakValueDictionary[tuple[str, str], Attachment] = WeakValueDictionary()


def as_attachment(path: str, content: bytes, place: Place) -> Attachment:
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            from hashlib import sha256

            digest = sha256(content).hexdigest()
            attachment = Attachment(path, media_type, len(content), digest, content)
            return _IN_USE.setdefault((path, digest), attachment)
    what = "is not a PNG, JPEG, GIF, WebP or PDF file" if content else "is empty"
    remedy = "Save it as PNG, JPEG or PDF. For a text file, use `vars: {name: {file: path}}`."
    raise Invalid("attachment-invalid", place, f"{path} {what}", remedy)
