"""Clones of one bare remote, each with the hooks installed."""

from tests.support.project import SYSTEM, Project, case

TOPICS = ("refunds", "shipping", "returns", "prices")
# Room for two branches to edit different lines and still merge.
PROMPT = "One.\n\nTwo.\n\nThree.\n\nFour.\n"


class Team:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server

    def start(self, severity="critical"):
        """The first clone, with four passing cases on a pushed main."""
        first = Project(self.folder / "first")
        first.set_up(self.server, [case(topic, severity=severity) for topic in TOPICS])
        first.write(SYSTEM, PROMPT)
        first.save().git("init", "-q", "--bare", "-b", "main", "../remote")
        first.git("remote", "add", "origin", "../remote")
        first.git("push", "-qu", "origin", "main")
        first.run("install")
        return first

    def clone(self, name="second"):
        Project(self.folder / "remote").git("clone", "-q", ".", f"../{name}")
        clone = Project(self.folder / name)
        clone.run("install")
        return clone


def reword(project, old, new):
    project.write(SYSTEM, project.read(SYSTEM).replace(old, new))
    return project


def push_unchecked(project, *arguments):
    project.save().git("push", "-q", "--no-verify", *arguments)
