"""A remote to push to, and commits that are worth pushing."""

from tests.support.project import SYSTEM


def add_remote(project):
    """Commits everything and pushes it, past any hook."""
    project.git("init", "-q", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.save().git("push", "-q", "--no-verify", "-u", "origin", "main")
    return project


def branch_with(project, name, prompt):
    """Leaves main checked out. The check fills the cache, which spares the hook an import."""
    project.git("switch", "-q", "-c", name)
    project.write(SYSTEM, prompt)
    project.run("check")
    project.save().git("switch", "-q", "main")
    return project.git("rev-parse", name)
