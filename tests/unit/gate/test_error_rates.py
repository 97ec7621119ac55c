"""How often the gate is wrong, in simulation."""

from benchmarks.simulate import gate_rates


def test_flaky_cases_rarely_block_and_a_real_fall_is_caught():
    rates = gate_rates(runs=120)
    assert rates["harmless_blocked"] <= 0.03
    assert rates["calls_a_case"] <= 1.25
    assert rates["fall_caught"] >= 0.85
