"""Validators for the values that end up on an agent's command line."""

from django.core.exceptions import ValidationError

from kandev.core.records import text_problem
from kandev.executors.arguments import split_arguments


def validate_arguments(value: object) -> None:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValidationError('Give a list of arguments, each a string, such as ["my-agent", "--acp"].')
    if problem := text_problem(" ".join(value)):
        raise ValidationError(problem)


def validate_command_line(value: str) -> None:
    try:
        split_arguments(value)
    except ValueError as error:
        raise ValidationError(f"This cannot be split into arguments ({error}). Check its quotes.") from error


def validate_options(value: object) -> None:
    if not isinstance(value, dict) or not all(isinstance(item, str) for item in value.values()):
        raise ValidationError('Give an object of option ids and their values, such as {"effort": "high"}.')
    if problem := text_problem(" ".join([*value, *value.values()])):
        raise ValidationError(problem)
