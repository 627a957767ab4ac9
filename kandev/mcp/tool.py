"""What a tool is: flat arguments, a description, and a function of the caller."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import cleandoc
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from kandev.core.bounds import require_bounded
from kandev.core.records import text_problem
from kandev.errors import Invalid
from kandev.tasks.caller import Caller

Json = dict[str, Any]


class Arguments(BaseModel):
    """A tool's arguments. Optional ones default to "", not None: that needs `anyOf`, which some models reject."""

    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    function: Callable[[Caller, Any], Json]
    read_only: bool
    runs_git: bool

    @property
    def schema(self) -> Json:
        full = self.arguments.model_json_schema()
        properties = {
            name: {key: value for key, value in spec.items() if key != "title" and value not in ("", [])}
            for name, spec in full["properties"].items()
        }
        return {"type": "object", "properties": properties} | (
            {"required": full["required"]} if "required" in full else {}
        )

    def call(self, caller: Caller, given: Json) -> Json:
        known = self.arguments.model_fields
        for name in known:
            require_bounded(name, given.get(name))
        try:
            # Models often send null for what they mean to leave out.
            arguments = self.arguments.model_validate(
                {k: v for k, v in given.items() if v is not None or k not in known}
            )
        except ValidationError as error:
            raise Invalid(self._explain(error)) from None
        for name, value in arguments:
            if isinstance(value, str) and (problem := text_problem(value)):
                raise Invalid(problem, field=name)
        return self.function(caller, arguments)

    def _explain(self, error: ValidationError) -> str:
        problems = [
            f"{item['loc'][0]!r} is not an argument"
            if item["type"] == "extra_forbidden"
            else f"{'.'.join(map(str, item['loc']))}: {item['msg']}"
            for item in error.errors()[:10]
        ]
        takes = ", ".join(self.arguments.model_fields) or "no arguments"
        return f"Nothing was done. {'; '.join(problems)}. {self.name} takes {takes}."


def tool(function: Callable[[Caller, Any], Json], *, read_only: bool = False, runs_git: bool = False) -> Tool:
    """Make a tool from a function's name, docstring and `arguments` type."""
    arguments = get_type_hints(function)["arguments"]
    paragraphs = cleandoc(function.__doc__ or "").split("\n\n")
    description = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    return Tool(f"{function.__name__}_kandev", description, arguments, function, read_only, runs_git)
