"""The models, modes and other options that a session offers, and which are chosen."""

from dataclasses import dataclass, replace
from typing import Self

from kandev.acp.values import MAX_ITEMS, MAX_NAME, MAX_SENTENCE, Json, fields, identifier, objects, text

MAX_CHOICES = 10_000  # a gateway can list thousands of models
PLAN_MODE = "plan"
COLLABORATION_MODE = "collaboration_mode"


@dataclass(frozen=True)
class Choice:
    id: str
    name: str
    description: str = ""


@dataclass(frozen=True)
class ConfigOption:
    id: str
    name: str
    description: str
    category: str
    value: str
    choices: tuple[Choice, ...]


@dataclass(frozen=True)
class Capabilities:
    models: tuple[Choice, ...] = ()
    model: str = ""
    modes: tuple[Choice, ...] = ()
    mode: str = ""
    options: tuple[ConfigOption, ...] = ()
    # The ids of the config options that set them. Empty where the agent has only `set_model` or `set_mode`.
    model_option: str = ""
    mode_option: str = ""

    @property
    def model_ids(self) -> tuple[str, ...]:
        return tuple(choice.id for choice in self.models)

    @property
    def mode_ids(self) -> tuple[str, ...]:
        return tuple(choice.id for choice in self.modes)

    @property
    def plan_option(self) -> ConfigOption | None:
        """The option that turns planning on, in an agent such as Codex whose modes only set permissions."""
        named = (option for option in self.options if COLLABORATION_MODE in (option.id, option.category))
        return next((option for option in named if any(one.id == PLAN_MODE for one in option.choices)), None)

    @property
    def planning(self) -> bool:
        return PLAN_MODE in (self.mode, self.plan_option and self.plan_option.value)

    def updated(self, report: Json) -> Self:
        """Return these capabilities with a result or update applied. Config options override `models` and `modes`."""
        capabilities = self
        if (models := fields(report.get("models"))) and not self.model_option:
            choices = _choices(models.get("availableModels"), "modelId")
            capabilities = replace(capabilities, models=choices, model=text(models.get("currentModelId"), MAX_SENTENCE))
        if (modes := fields(report.get("modes"))) and not self.mode_option:
            choices = _choices(modes.get("availableModes"), "id")
            capabilities = replace(capabilities, modes=choices, mode=text(modes.get("currentModeId"), MAX_SENTENCE))
        if mode := text(report.get("currentModeId"), MAX_SENTENCE):
            capabilities = replace(capabilities, mode=mode)
        if model := text(report.get("currentModelId"), MAX_SENTENCE):
            capabilities = replace(capabilities, model=model)
        if not isinstance(report.get("configOptions"), list):
            return capabilities

        options = [_option(item) for item in objects(report["configOptions"], MAX_ITEMS) if identifier(item.get("id"))]
        if option := _take(options, "model"):
            capabilities = replace(capabilities, models=option.choices, model=option.value, model_option=option.id)
        if option := _take(options, "mode"):
            capabilities = replace(capabilities, modes=option.choices, mode=option.value, mode_option=option.id)
        return replace(capabilities, options=tuple(options))


def _take(options: list[ConfigOption], role: str) -> ConfigOption | None:
    """Remove and return the option with this role. A category is optional, and several options may share one."""
    matching = [option for option in options if role in (option.id, option.category)]
    if not matching:
        return None
    found = min(matching, key=lambda option: option.id != role)
    options.remove(found)
    return found


def _option(item: Json) -> ConfigOption:
    listed = objects(item.get("options"))
    ungrouped = [choice for entry in listed for choice in objects(entry.get("options")) or [entry]]
    return ConfigOption(
        id=item["id"],
        name=text(item.get("name"), MAX_NAME) or item["id"],
        description=text(item.get("description"), MAX_SENTENCE),
        category=text(item.get("category"), MAX_NAME),
        value=text(item.get("currentValue"), MAX_SENTENCE),
        choices=_choices(ungrouped, "value"),
    )


def _choices(items: object, key: str) -> tuple[Choice, ...]:
    by_id = {item[key]: item for item in objects(items, MAX_CHOICES) if identifier(item.get(key))}
    return tuple(
        Choice(id, text(item.get("name"), MAX_NAME) or id, text(item.get("description"), MAX_SENTENCE))
        for id, item in by_id.items()
    )
