"""Each rule: the whole list of findings, with positions and a remedy."""

import json

from tests.commands.lint.findings import FINDINGS
from tests.support.lint import KEY
from tests.support.tables import table


@table(*FINDINGS)
def test_findings(lint, files, expected, remedy):
    report = lint(files)
    # Python versions disagree on where a trailing comma is.
    template = "{} {}:{}:{}" if ":" in expected else "{} {}"
    found = [template.format(rule, file.split("/")[-1], *at) for rule, file, *at in report.findings]
    assert ", ".join(found) == expected
    assert remedy in report["lint"][0]["remedy"]
    assert KEY[8:] not in json.dumps(report)
    assert report.code == any(each["level"] == "error" for each in report["lint"])
