"""What a change takes away from one version: its schema, its model's server, or its source."""

from collections.abc import Iterator

from promptreg import extension_table
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.weakening import Weakening
from promptreg.gate.weakening.demands import loosened_schema
from promptreg.prompts.version import Version
from promptreg.replies.providers import PROVIDERS


def loosened_version(
    version: Version, before: Version, target: Project, base: Project
) -> Iterator[Weakening]:
    if before.schema and not version.schema:
        place = before.schema.place
        yield Weakening.at(
            place, f"{version.path} has no schema.json, so {place.file} no longer holds"
        )
    elif before.schema and version.schema:
        for change in loosened_schema(version.schema.body, before.schema.body):
            yield Weakening.at(
                version.schema.place, f"the schema of {version.path} is looser: {change}"
            )
    if (prompt := version.as_prompt) and prompt.endpoint != before.endpoint:
        # Unless it is a provider's own host, it may be any program.
        provider, places = PROVIDERS.get(prompt.endpoint), prompt.settings.places
        if not (provider and provider.url.startswith("https:")):
            place = places["provider" if provider else "base_url"]
            yield Weakening.at(place, f"{version.path} is now answered by {prompt.endpoint}")
    former = before.as_prompt
    if prompt and former and prompt.name == former.name and prompt.revision > former.revision:
        what = f"the `revision` of {version.path} was raised, which allows a breaking change"
        yield Weakening.at(prompt.settings.places.get("revision", version.place), what)
    for key, declared in base.suite.config.declared.items():
        if before.prompt in declared:
            now = target.suite.config.declared.get(key, {}).get(version.prompt)
            if now is None:
                yield Weakening.at(version.place, f"{version.path} is no longer under `{key}`")
            else:
                compare = extension_table.load(extension_table.SECTIONS[key].weakenings)
                for name, change in compare(version, before, target, base):
                    place = target.suite.config.place.child(key, version.prompt, name)
                    yield Weakening.at(place, f"`{name}` of {version.path} {change}")


def inactive_in_use(
    version: Version, active: Version | None, target: Project
) -> Iterator[Weakening]:
    """Objects if an inactive version seems in use. `active` is the base's, if that was active."""
    from promptreg.suite.callers import callers

    state = "no longer active" if active else "not active"
    for place in callers(target.snapshot, target.suite.config, [version]).get(version.path, [])[:1]:
        yield Weakening.at(place, f"{version.path} is {state}, though code names it")
    if active and version.content != active.content:
        yield Weakening.at(version.place, f"{version.path} was edited, and is {state}")
