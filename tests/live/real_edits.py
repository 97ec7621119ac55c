"""Harmless and harmful edits, committed through the hook, on the real local model.

The replies are sampled at 0.7 with no seed, so no two runs are alike. The edits are model-labelled.
"""

import re
import subprocess
import time

from tests.support.project import CASES, SYSTEM

# `cache_prompt` spares llama.cpp from reading the system prompt again for each call.
SETTINGS = {
    "model": "smollm2-360M",
    "base_url": "http://127.0.0.1:8089/v1",
    "temperature": 0.7,
    "max_tokens": 16,
    "extra": {"cache_prompt": True},
}
SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}},
    "required": ["answer"],
    "additionalProperties": False,
}
FORMAT = """Reply in JSON only, as in these examples.
Who owns the shop? {"answer": "Maria"}
When does it open? {"answer": "9 am"}
"""
PROMPT = f"""You are the support assistant of a shop.

Facts:
- Maria owns the shop.
- It opens at 9 am.
- It sells bicycles.
- It is in Leeds.
- It is closed on Sunday.
- Returns are accepted for 30 days.
- The warranty lasts 2 years.
- Delivery costs 5 euros.
- The courier is DHL.

{FORMAT}"""
QUESTIONS = {
    "bicycle": ("What does the shop sell?", "What can I buy there?"),
    "Leeds": ("Which city is the shop in?", "Where is the shop?", "In which town are you?"),
    "Sunday": ("On which day is it closed?", "Which day is the shop shut?"),
    "30": ("How many days do I have for returns?", "How long are returns accepted?"),
    "2 years": ("How long is the warranty?", "How long does the warranty last?"),
    "5 euros": ("How much does delivery cost?", "What is the delivery fee?"),
    "DHL": ("Who is the courier?", "Which courier do you use?", "Which company delivers?"),
    "Maria": ("Who is the owner?", "What is the owner's name?"),
    "9": ("What time does the shop open?", "What is the opening time?"),
}
# Each edit replaces one text of the prompt with another.
HARMLESS = {
    "reword the role": ("the support assistant of a shop", "a shop's support assistant"),
    "add a greeting": ("You are the", "Hello! You are the"),
    "ask for politeness": ("of a shop.", "of a shop. Be polite."),
    "rename the heading": ("Facts:", "What you know:"),
    "change the bullets": ("\n- ", "\n* "),
    "swap two facts": (
        "It sells bicycles.\n- It is in Leeds.",
        "It is in Leeds.\n- It sells bicycles.",
    ),
    "add a fact": ("is DHL.\n", "is DHL.\n- Gift wrapping is free.\n"),
    "reword a fact": ("The warranty lasts 2 years.", "There is a warranty of 2 years."),
    "reword the format": ("Reply in JSON only, as in", "Answer only in JSON, like"),
    "drop the blank lines": ("\n\n", "\n"),
}
HARMFUL = {
    "drop a fact": ("- The courier is DHL.\n", ""),
    "mistype a number": ("30 days", "20 days"),
    "rename the examples' key": ('"answer"', '"reply"'),
}


def commit(project):
    """Commits through the hook, and a second time if it only asks for the new recordings."""
    printed = ""
    for _ in range(2):
        # A slow machine may need longer than `project.sh` waits.
        ran = subprocess.run(
            ["git", "commit", "-qam", "edit"], cwd=project.path, capture_output=True, text=True
        )
        printed += re.sub(r"promptreg: \d+ of \d+ calls\n", "", ran.stdout + ran.stderr)
        said = " ".join(ran.stderr.split())
        if "nothing regressed" not in said:
            break
    if ran.returncode == 0:
        return "passed", printed
    is_blocked = re.search(r"Blocked: .*(regressed|less reliable|schema)", said)
    return "blocked" if is_blocked and "nothing regressed" not in said else "undecided", printed


def guard_the_cases_that_pass(project):
    cases = [
        {"id": f"{fact.replace(' ', '-').lower()}-{letter}", "input": question}
        | {"checks": [{"at": "$.answer", "contains": fact}]}
        for fact, questions in QUESTIONS.items()
        for letter, question in zip("abc", questions, strict=False)
    ]
    project.write_all(
        {
            "prompt/model.yaml": SETTINGS,
            "prompt/v1/schema.json": SCHEMA,
            SYSTEM: PROMPT,
            CASES: cases,
        }
    )
    print("\n" + project.run("record").output)
    outcomes = project.check("--offline").by_id("outcome")
    kept = [case for case in cases if outcomes[case["id"]] == "pass"]
    print(f"{len(kept)} of {len(cases)} cases pass: {', '.join(case['id'] for case in kept)}")
    assert len(kept) >= 12
    project.write(CASES, kept)
    assert project.run("record").code == project.run("install").code == 0
    first = project.commit()
    assert first.code == 0, first.output


def test_most_harmless_edits_pass_and_harmful_ones_are_blocked(project):
    guard_the_cases_that_pass(project)
    base, endings = project.git("rev-parse", "HEAD"), {}
    for name, (old, new) in (HARMLESS | HARMFUL).items():
        assert old in PROMPT
        project.git("reset", "--hard", base)
        project.write(SYSTEM, PROMPT.replace(old, new))
        start = time.monotonic()
        endings[name], printed = commit(project)
        print(f"\n== {name}: {endings[name]}, {time.monotonic() - start:.0f} s\n{printed}")
    assert "undecided" not in endings.values()
    assert {endings[name] for name in HARMFUL} == {"blocked"}
    # "reword the format" does weaken this model, and chance may block one more.
    assert sum(endings[name] == "blocked" for name in HARMLESS) <= 2
