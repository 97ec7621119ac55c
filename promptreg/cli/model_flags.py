"""`--model`, and the flags that say more about the models named before them."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from promptreg.parsing.findings import Invalid
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.replies.providers import PROVIDERS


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
