"""`promptreg cache`: shows, prunes or clears the reply cache."""

from argparse import ArgumentParser, Namespace

from promptreg import limits
from promptreg.cli import flags
from promptreg.cli.output import say
from promptreg.errors import PromptregError
from promptreg.replies.live.access import storage_folder
from promptreg.replies.stored.cache import Cache
from promptreg.wording import plural


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", default="info", choices=("info", "dir", "prune", "clear")
    )
    parser.add_argument(
        "--older-than",
        type=flags.number(0, kind=float),
        default=30,
        metavar="DAYS",
        help="what prune drops; default: 30",
    )


def run(arguments: Namespace) -> int:
    folder = storage_folder(flags.repository_here())
    if arguments.action == "dir":
        say(str(folder))
        return 0
    problems: list[str] = []
    cache = Cache(folder, problems.append)
    if arguments.action != "info":
        dropped = cache.prune(arguments.older_than if arguments.action == "prune" else None)
        say(f"Dropped {plural(dropped, 'reply', 'replies')}. Recordings are untouched.")
    count = cache.count()
    cache.close()
    if problems:
        raise PromptregError(problems[0])
    size = sum(file.stat().st_size for file in folder.glob("*cache.db*"))
    say(f"{folder}: {plural(count, 'reply', 'replies')}, {size / limits.MIB:.1f} MiB")
    return 0
