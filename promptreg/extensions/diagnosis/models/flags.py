"""`--model`, and the flags that say more about the models named before them."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from promptreg.errors import UsageError
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.replies.providers import PROVIDERS

_PLACES = {"provider", "base_url"}


class _InOrder(Action):
    """Keeps each flag as a setting's name and value, in the order in which they were typed."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: Any, option: str | None = None
    ) -> None:
        given = (self.const, values) if self.const else values
        setattr(namespace, self.dest, [*getattr(namespace, self.dest), given])


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise ArgumentTypeError("write NAME=VALUE, such as temperature=0.5 or temperature=null")
    try:
        return name, read_yaml("--setting", value)[0]
    except Invalid as error:
        raise ArgumentTypeError(f"the value of {name} is not YAML: {error}") from None


def add_models(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "other models", "--provider, --base-url and --setting apply to the models just before them."
    )

    def add(flag: str, metavar: str, summary: str, **more: Any) -> None:
        group.add_argument(
            flag, action=_InOrder, dest="models", default=[], metavar=metavar, help=summary, **more
        )

    add("--model", "NAME", "try this model against the present one; may repeat", const="model")
    add("--provider", "NAME", ", ".join(PROVIDERS), const="provider")
    add("--base-url", "URL", "any OpenAI-compatible server", const="base_url")
    add("--setting", "NAME=VALUE", "as in model.yaml; null leaves it out", type=_setting)


def models_from(arguments: Namespace) -> list[Json]:
    """Each is like a model.yaml. What comes before the first --model applies to them all."""
    shared: Json = {}
    models: list[Json] = []
    latest: list[Json] = []
    previous = ""
    for name, value in arguments.models:
        if name == "model":
            models.append({**shared, "model": value})
            latest = [*latest, models[-1]] if previous == "model" else [models[-1]]
        else:
            for settings in latest or [shared]:
                if (_PLACES if name in _PLACES else {name}) & settings.keys():
                    what = "provider or address" if name in _PLACES else f"`{name}`"
                    raise UsageError(
                        f"A model has more than one {what}. Put each after its own --model."
                    )
                settings[name] = value
        previous = name
    if shared and not models:
        raise UsageError("--provider, --base-url and --setting need a --model to apply to.")
    return models
