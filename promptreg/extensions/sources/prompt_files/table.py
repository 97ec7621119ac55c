"""The formats of a file that brings its own messages, settings, schema and tools."""

from importlib import import_module

from promptreg.extensions.sources.declaration import Reference
from promptreg.extensions.sources.text import unresolved
from promptreg.parsing.findings import Fault, Place
from promptreg.parsing.reader import Reader
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.replies.settings import Settings

# By ending. Each module has `read(source, overrides, reader) -> PromptTemplate`, where `overrides`
# are the source's own settings, to be laid over the file's.
FORMATS = {
    ".prompty": "prompty",
    ".prompt": "dotprompt",
    ".prompt.yml": "github_models",
    ".prompt.yaml": "github_models",
}


def in_code(key: str, place: Place, what: str) -> dict[str, Fault]:
    """Makes the fault, for `PromptTemplate.in_code`, of something that the application defines."""
    message = f"{what} is defined by the application, and not in this file"
    remedy = f"Point `{key}:` in the source at the definition."
    return {key: Fault("source-dynamic", place, message, remedy, stops_loading=True)}


def read_prompt_file(overrides: Settings, reader: Reader, reference: Reference) -> PromptTemplate:
    module = next(
        (FORMATS[each] for each in FORMATS if reference.file.lower().endswith(each)), None
    )
    if module is None or reference.names:
        remedy = f"`file` takes {', '.join(FORMATS)}. Put any other under `system` or `user`."
        raise unresolved(reference.place, f"{reference.file} is not a prompt file", remedy)
    source = reader.referenced(reference.file, reference.place)
    prompt: PromptTemplate = import_module(f"{__package__}.{module}").read(
        source, overrides, reader
    )
    return prompt
