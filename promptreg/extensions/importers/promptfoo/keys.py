"""Which of promptfoo's keys are converted, which are harmless, and which are a loss."""

from typing import NamedTuple

from promptreg.extensions.importers.promptfoo.sources import Sources
from promptreg.parsing.field_types import Json


class Keys(NamedTuple):
    """The keys of one kind of object. Each field holds names with spaces between them."""

    converted: str
    # Where promptfoo ignores a key that it does not know: those that change a request or a verdict.
    changing: str = ""
    # Where it passes such a key on: those that change neither.
    harmless: str = ""

    def lost(self, written: Json, sources: Sources) -> list[str]:
        """Returns the keys whose loss matters, and notes the harmless ones in `sources`."""
        others = written.keys() - self.converted.split()
        lost = others & {*self.changing.split()} if self.changing else others
        lost = lost - {*self.harmless.split()}
        sources.ignored |= others - lost
        return sorted(lost)


_PACE = "maxConcurrency delay timeout timeoutMs maxEvalTimeMs maxRetries cache"
CONFIG = Keys(
    "description prompts providers targets tests scenarios defaultTest $schema "
    "evaluateOptions commandLineOptions",
    changing="extensions env redteam nunjucksFilters $ref",
)
RUN_OPTIONS = Keys(
    "",
    harmless=f"{_PACE} showProgressBar progressBar table tableCellMaxLength output write share "
    "verbose watch description",
)
TEST = Keys(
    "id name description vars assert metadata options",
    changing="threshold provider providers prompts providerOutput assertScoringFunction $ref",
)
TEST_OPTIONS = Keys(
    "provider disableVarExpansion", harmless=f"{_PACE} runSerially disableConversationVar"
)
ASSERTION = Keys(
    "type value threshold weight",
    changing="config provider rubricPrompt transform contextTransform $ref",
)
ASSERTION_SET = Keys("type assert", changing="threshold weight config $ref")
PROVIDER = Keys("id config label", changing="transform prompts env inputs $ref")
PROVIDER_CONFIG = Keys(
    "", harmless=f"{_PACE} apiKeyRequired organization cost inputCost outputCost"
)
