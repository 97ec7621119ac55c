"""An edit with a case of every kind that a reviewer meets on the HTML page."""

from tests.support.project import SYSTEM

POLICY = " ".join(f"Rule {number} of the policy covers part {number * 7}." for number in range(900))
# By the case's input: the reply before the edit, and after it.
REPLIES = {
    "promise": ("We will look into it today.", "We **Guarantee** a refund today."),
    "days": ("Refunds take 5-7 days.", "Refunds take a while."),
    "long": (POLICY, POLICY.replace("Rule 450 of", "Call 555-0199. Rule 450 in")),
    "greeting": ("As an AI, I say hello.", "I say hello."),
    "old": ("No idea.", "No idea."),
    "steady": ("It ships on Monday.", "It ships on Tuesday."),
}
CASES = [
    {"id": "days", "severity": "low", "checks": [{"regex": r"\d-\d days"}]},
    {"id": "long", "severity": "high", "checks": [{"not_regex": r"\d{3}-\d{4}"}]},
    {"id": "promise", "category": "money", "checks": [{"not_contains": "guarantee a refund"}]},
    {"id": "greeting", "checks": [{"not_contains": "as an AI"}]},
    {"id": "old", "rationale": "The law asks for it.", "checks": [{"contains": "warranty"}]},
    {"id": "steady", "category": "orders", "checks": [{"contains": "ships"}]},
]


def under_review(project, server):
    server.answer = lambda call: REPLIES[call.user]["friendly" in call.system]
    project.set_up(server, [{**case, "input": case["id"]} for case in CASES], max_score_drop=1)
    project.check()
    project.save().write(SYSTEM, "Be helpful.\nBe friendly.\n")
    return project
