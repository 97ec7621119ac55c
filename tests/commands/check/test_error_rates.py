"""How often the gate is wrong, in a short simulation. `make simulate` runs the long one."""

from benchmarks.gate_errors import falls_to, noisy, rates


def test_noisy_cases_rarely_block_a_harmless_edit():
    found = rates(noisy, runs=60)
    assert found["blocked"] <= 0.03
    assert found["could_not_check"] == 0


def test_cases_that_pass_19_times_in_20_cost_few_calls():
    """First samples and appeals take 1.2 calls a case, and pairs across cases take the rest."""
    found = rates(lambda rng: 0.95, runs=30)
    assert found["calls_a_case"] <= 2.1
    assert found["blocked"] == 0


def test_a_fall_to_one_pass_in_ten_is_caught():
    assert rates(noisy, runs=120, **falls_to(0.1))["blocked"] >= 0.8
