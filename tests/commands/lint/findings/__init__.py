"""Files that break each lint rule, and what must be found in them."""

from tests.commands.lint.findings.cases import CASE_FINDINGS
from tests.commands.lint.findings.files import FILE_FINDINGS
from tests.commands.lint.findings.schemas import SCHEMA_FINDINGS
from tests.commands.lint.findings.settings import SETTING_FINDINGS

FINDINGS = [*FILE_FINDINGS, *CASE_FINDINGS, *SCHEMA_FINDINGS, *SETTING_FINDINGS]
