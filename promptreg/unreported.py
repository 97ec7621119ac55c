"""The mark of a field that the JSON report leaves out: `field(metadata=UNREPORTED)`."""

UNREPORTED = {"unreported": True}
