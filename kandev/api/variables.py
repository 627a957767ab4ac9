"""Environment variables, as profiles and executor profiles take and show them."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from kandev.agents import env_vars
from kandev.api.schemas import Body


class NewVariable(Body):
    key: str
    value: str = Field("", description="Left empty, a secret keeps the value that it has.")
    secret: bool = False
    missing: bool = Field(False, description="Ignored, so that you can send back a list that you have read.")


class Variable(BaseModel):
    key: str
    value: str = Field(description="Always empty for a secret.")
    secret: bool
    missing: bool = Field(False, exclude_if=lambda missing: not missing, description="A secret with no value yet.")


Variables = Annotated[list[Variable], BeforeValidator(env_vars.public)]
