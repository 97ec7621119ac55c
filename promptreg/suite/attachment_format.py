"""How a case's `attachments` are written."""

import re
from typing import Any

from promptreg import limits
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import FieldType, Json, Many, wrong_value
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.wording import quote


class _File(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> Attachment:
        if not (isinstance(value, str) and value.strip()):
            raise wrong_value(value, place, "a path", "Write `attachments: [files/receipt.png]`.")
        if re.match(r"\s*(https?://|data:)", value):
            remedy = "Save the file in the repository, and give its path relative to this file."
            raise Invalid("missing-file", place, f"{quote(value, 60)} is a URL", remedy)
        return reader.attachment(value.strip(), place)

    def schema(self) -> Json:
        return {"type": "string"}


class _Attachments(Many):
    def read(self, value: Any, place: Place, reader: Reader) -> tuple[Attachment, ...]:
        files = super().read(value, place, reader)
        if sum(each.size for each in files) > limits.CASE_ATTACHMENT_BYTES:
            most = limits.CASE_ATTACHMENT_BYTES // limits.MIB
            message = f"the attachments are together larger than {most} MiB"
            remedy = "Make them smaller, or share them out between cases."
            raise Invalid("attachment-invalid", place, message, remedy)
        return files


ATTACHMENTS = _Attachments(_File())


def paths_in_cell(cell: str) -> list[str]:
    """One a line. A name may hold a comma, so one separates only after an ending such as .png."""
    lines = re.sub(r"(\.[A-Za-z]{3,4}) *[,;]", r"\1\n", cell).splitlines()
    return [line.strip() for line in lines if line.strip()]
