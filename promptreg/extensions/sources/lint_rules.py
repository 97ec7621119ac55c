"""Rules on prompts that are read out of the application's code."""

from collections.abc import Iterator

from promptreg.extensions.sources.declaration import references_of
from promptreg.lint.scope import active_prompts, warning
from promptreg.parsing.findings import Fault
from promptreg.prompts.whole_file import front_matter_end
from promptreg.suite.loading import Suite


def source_unguarded(suite: Suite) -> Iterator[Fault]:
    """Finds the wording that a source's function gives a variable, and no case gives it."""
    declared = suite.config.declared["sources"]
    computed = [
        (version, cases)
        for version, cases in active_prompts(suite)
        if version.prompt in declared and any(each.fields for each in version.templates)
    ]
    if not computed:
        return
    from promptreg.extensions.sources.guarding.sending import unsent_wording

    supplied = [each.vars for _, cases in computed for each in cases if not each.skip]
    for name, place in unsent_wording(suite, supplied):
        yield warning(
            "source-unguarded",
            place,
            f"no case sends this wording, since the cases supply `{name}` instead",
            "Give it to a case, or move it to a template or a constant that the text is made of.",
        )


def front_matter(suite: Suite) -> Iterator[Fault]:
    config = suite.config
    references = (e for name in config.declared["sources"] for e in references_of(name, config))
    paths = {file for key, file, names in references if key in ("system", "user") and not names}
    for source in (each for path, each in suite.reader.sources.items() if path in paths):
        if front_matter_end(source.text):
            message = "this front matter is left out of the prompt, and its settings are not read"
            remedy = "If your application leaves it out too, add this rule to `lint.ignore`."
            yield warning("front-matter", source.start, message, remedy)
