"""Fuzzes with atheris.

usage: python -m benchmarks.fuzz loaders|recordings [SECONDS]
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["promptreg"]):
    from benchmarks.fuzz_targets import SEEDS, load_and_lint, read_recordings

ROOT = Path(__file__).resolve().parent.parent
PATHS = list(SEEDS)


def loaders(data):
    """The first byte picks the file that the rest replaces."""
    if data:
        load_and_lint(PATHS[data[0] % len(PATHS)], data[1:])


name, seconds = sys.argv[1], (sys.argv[2:] or ["600"])[0]
if name == "loaders":
    target, seeds = loaders, [bytes([number]) + SEEDS[path] for number, path in enumerate(PATHS)]
else:
    target, seeds = (
        read_recordings,
        [file.read_bytes() for file in ROOT.glob("tests/golden/**/*.jsonl")],
    )
corpus = ROOT / ".bench" / f"fuzz-{name}"
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds):
    (corpus / f"seed-{number}").write_bytes(seed)
options = [f"-max_total_time={seconds}", "-timeout=20", "-keep_seed=1", "-len_control=0"]
atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", *options], target)
atheris.Fuzz()
