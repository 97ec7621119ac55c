"""`promptreg try`."""


def test_try_runs_the_checks_on_a_text_with_no_call(shop, server):
    assert shop.run("try", "refunds", "--reply", "Refunds!").code == 0
    ran = shop.sh("promptreg try refunds --reply -", stdin="Nope")
    assert ran.code == 1
    assert ran.says('missing "refunds"')
    assert not server.calls
    assert shop.run("try", "refund", "--reply", "x").says("Did you mean `refunds`?")


def test_a_failing_try_says_that_checks_failed_and_blocks_nothing(shop):
    ran = shop.run("try", "refunds", "--reply", "Nope")
    assert (ran.code, ran.output.splitlines()[-1]) == (1, "1 check failed.")
    shop.write("prompt/v1/system.md", "{{oops}}")
    ran = shop.run("try", "refunds", "--reply", "Nope")
    assert (ran.code, ran.output.splitlines()[-1]) == (1, "Could not check: 1 lint error.")


def test_a_python_check_is_labelled_by_its_function(shop):
    shop.write("tests/fixtures/own.py", "def fine(reply, case):\n    return True\n")
    shop.write("tests/fixtures/own.yaml", "input: Hi\nchecks: [python: 'own.py:fine']")
    for ran in (shop.run("try", "own", "--reply", "x", "--allow-code"), shop.run("show", "own")):
        assert ran.says("python tests/fixtures/own.py:fine") and "def " not in ran.output
