"""provider-unsupported: a case's attachments are not of a kind or size that its provider takes."""

import struct
from collections.abc import Iterator, Sequence

from promptreg.checks.case import Need
from promptreg.lint.scope import Doubt, active_prompts, warning
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.findings import Fault
from promptreg.replies.providers import provider_at
from promptreg.suite.loading import Suite

# The markers of the JPEG segments that give the image's size.
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}


def refused_attachments(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_prompts(suite):
        for case in (case for case in cases if case.attachments):
            readers = (version.settings, suite.config.judge if case.needs(Need.JUDGE) else None)
            for settings in filter(None, readers):
                for doubt in _doubts(case.attachments, settings.endpoint):
                    place = case.place.key("attachments")
                    yield warning("provider-unsupported", place, *doubt, case.id)


def _doubts(files: Sequence[Attachment], endpoint: str) -> Iterator[Doubt]:
    provider = provider_at(endpoint)
    if provider.drops_pdfs and not all(each.is_image for each in files):
        message = f"{endpoint} does not read a PDF that is sent in OpenAI's format"
        yield message, "Attach its pages as images."
    for each in files if provider.most_pixels else ():
        if max(image_size(each)) > provider.most_pixels:
            message = (
                f"{endpoint} refuses {each.name}, which is over {provider.most_pixels:,} pixels"
            )
            yield f"{message} on a side", "Scale it down, or cut it into parts."
    if 0 < provider.most_bytes < sum(each.size for each in files) * 4 / 3:
        message = f"{endpoint} refuses a request of over {provider.most_bytes >> 20} MB"
        yield message, "Attach less. Encoding makes each file a third larger."


def image_size(file: Attachment) -> tuple[int, ...]:
    """Reads the two sides from the file's header. They are zero if it does not give them."""
    data = file.content
    try:
        match file.media_type, data[12:16]:
            case "image/png", b"IHDR":
                return struct.unpack_from(">II", data, 16)
            case "image/gif", _:
                return struct.unpack_from("<HH", data, 6)
            case "image/webp", b"VP8 ":
                return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
            case "image/webp", b"VP8L":
                (bits,) = struct.unpack_from("<I", data, 21)
                return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
            case "image/webp", b"VP8X":
                return tuple(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
            case "image/jpeg", _:
                at = 2
                while data[at] == 0xFF and data[at + 1] not in _FRAMES:
                    is_padding = data[at + 1] == 0xFF
                    at += 1 if is_padding else 2 + struct.unpack_from(">H", data, at + 2)[0]
                if data[at] == 0xFF:
                    return struct.unpack_from(">HH", data, at + 5)[::-1]
    except (struct.error, IndexError):
        pass
    return 0, 0
