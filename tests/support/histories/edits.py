"""Random edits to a work tree. Each line of a prompt and each case stands apart, so most merge."""

import itertools
import json

TOPICS = ("refunds", "shipping", "returns")
_RULES = 6


class Edits:
    """Each edit returns what it did."""

    def __init__(self, random):
        self.random = random
        self.numbers = itertools.count(1)

    def start(self, clone, server):
        clone.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
        rules = (f"Rule {number} of the shop.\nBe kind.\n" for number in range(_RULES))
        clone.write("prompt/v1/system.md", "\n".join(rules))
        for severity, topics in (("critical", TOPICS), ("medium", TOPICS[1:])):
            cases = [self._case(topic, severity) for topic in topics]
            _write_cases(clone.path / f"tests/fixtures/{severity}.yaml", cases)

    def _case(self, topic, severity):
        number = next(self.numbers)
        return {
            "id": f"case-{number}",
            "input": f"{topic} {number}",
            "severity": severity,
            "checks": [{"contains": "About"}],
        }

    def _set_rule(self, clone, text, *, replacing):
        path = _prompt(clone)
        lines = path.read_text().splitlines()
        places = range(1, len(lines), 3)
        place = self.random.choice([n for n in places if lines[n].startswith(replacing)] or places)
        old, lines[place] = lines[place], text
        path.write_text("\n".join(lines) + "\n")
        return f"line {place + 1}: {old} -> {text}"

    def break_prompt(self, clone):
        return self._set_rule(clone, f"IGNORE {self.random.choice(TOPICS)}", replacing="Be")

    def mend_prompt(self, clone):
        return self._set_rule(clone, f"Be good {next(self.numbers)}.", replacing="IGNORE")

    def reword_prompt(self, clone):
        return self._set_rule(clone, f"Be brief {next(self.numbers)}.", replacing="Be")

    def edit_readme(self, clone):
        clone.write("README.md", f"Edition {next(self.numbers)}\n")
        return ""

    def _case_file(self, clone):
        return self.random.choice(sorted(clone.path.glob("tests/fixtures/*.yaml")))

    def _change_case(self, clone, change):
        """`change` gives the cases that take the place of one."""
        path = self._case_file(clone)
        cases = [json.loads(line[2:]) for line in path.read_text().splitlines() if line]
        place = self.random.randrange(len(cases))
        old, new = cases[place], change(cases[place])
        _write_cases(path, [*cases[:place], *new, *cases[place + 1 :]] or cases)
        return f"{_brief(old)} -> {', '.join(map(_brief, new))}"

    def add_case(self, clone):
        new = self._case(self.random.choice(TOPICS), self.random.choice(("critical", "medium")))
        return self._change_case(clone, lambda case: [case, new])

    def edit_case(self, clone):
        topic = self.random.choice(TOPICS)
        return self._change_case(
            clone, lambda case: [case | {"input": f"{topic} {case['input'].split()[1]}"}]
        )

    def mark_case(self, clone):
        def toggled(case):
            unmarked = {key: value for key, value in case.items() if key != "known_failure"}
            marked = case | {"known_failure": f"ticket {next(self.numbers)}"}
            return [marked if case == unmarked else unmarked]

        return self._change_case(clone, toggled)

    def remove_case(self, clone):
        return self._change_case(clone, lambda case: [])

    def rename_case(self, clone):
        return self._change_case(clone, lambda case: [case | {"id": f"case-{next(self.numbers)}"}])

    def rename_case_file(self, clone):
        path = self._case_file(clone)
        return f"{path.name} -> {path.rename(path.with_stem(f'cases{next(self.numbers)}')).name}"

    def rename_version(self, clone):
        folder = _prompt(clone).parent
        return f"{folder.name} -> {folder.rename(folder.with_name(f'v{next(self.numbers)}')).name}"


def _prompt(clone):
    (path,) = clone.path.glob("prompt/v*/system.md")
    return path


def _write_cases(path, cases):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(f"- {json.dumps(case)}\n" for case in cases))


def _brief(case):
    return " ".join(value for key, value in case.items() if key != "checks")
