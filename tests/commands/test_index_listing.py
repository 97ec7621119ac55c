"""The index is the same snapshot whether git lists it whole, or as its difference from a commit."""

import random

import pytest

from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository

PATHS = ("a", "a/b", "a/b/c", "d/e", "d/f g", "HEAD", "\u00e9")
EDITS = (
    "git rm -rq --cached --ignore-unmatch -- {path}",
    "git update-index --add --replace --cacheinfo 100644,{blob},{path}",
    "git update-index --add --replace --cacheinfo 100755,{blob},{path}",
    "git update-index --add --replace --cacheinfo 120000,{blob},{path}",
    "git update-index --add --replace --cacheinfo 160000,{commit},{path}",
    "git update-index --skip-worktree -- {path}",
    "git update-index --assume-unchanged -- {path}",
    "git rm -q --cached --ignore-unmatch HEAD; echo x > HEAD; git add -N HEAD",
    "printf '0 %040d\\t%s\\n100644 {blob} 2\\t%s\\n' 0 {path} {path}"
    " | git update-index --index-info",
    "git commit -q --allow-empty -m more",
)


@pytest.mark.parametrize("seed", range(4))
def test_any_commit_is_as_good_a_start_as_none(project, seed):
    draw = random.Random(seed)
    project.write_all({name: name for name in ("a/b/c", "d/e", "HEAD")})
    first = project.save().git("rev-parse", "HEAD")
    blobs = [project.git("rev-parse", f"HEAD:{name}") for name in ("a/b/c", "d/e")]
    repository, seen = Repository(project.path), set()
    for _ in range(25):
        path, blob = draw.choice(PATHS), draw.choice(blobs)
        project.sh(draw.choice(EDITS).format(path=f"'{path}'", blob=blob, commit=first))
        whole = states.index(repository).entries
        seen.add(frozenset(whole.items()))
        for near in (states.head(repository), states.commit(repository, first)):
            assert states.index(repository, near).entries == whole
    assert len(seen) > 5


def test_a_submodule_that_git_is_told_to_ignore_is_still_listed(project):
    project.write(".gitmodules", '[submodule "s"]\npath = s\nurl = ../s\nignore = all\n')
    first = project.save().git("rev-parse", "HEAD")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{first},s")
    repository = Repository(project.path)
    assert states.index(repository, states.head(repository)).entries["s"] == ("160000", first)


def test_a_sparse_index_is_listed_whole(project):
    project.write_all({"in/a": "1", "out/deep/b": "1"})
    first = project.save().git("rev-parse", "HEAD")
    project.write("out/deep/b", "2")
    project.save().git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
    repository = Repository(project.path)
    near = states.commit(repository, first)
    assert states.index(repository, near).entries == states.head(repository).entries != near.entries
