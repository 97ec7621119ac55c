import pytest

from promptreg.gate.verdict.result import Report
from promptreg.report import phrases


@pytest.mark.parametrize(("count", "said"), [(1, "1 token in"), (1200, "1,200 tokens in")])
def test_the_count_of_tokens_agrees_with_its_noun(count, said):
    report = Report(target="index")
    report.spent.input_tokens = count
    assert phrases.spending(report).startswith(said)
