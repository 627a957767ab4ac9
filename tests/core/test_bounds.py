"""Every text and list has a bound. The fields are read from the code, so a new one is tried too."""

import json
import shlex
from contextlib import suppress

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models
from hypothesis import given, settings
from hypothesis import strategies as st

from kandev.core import bounds
from kandev.core.bounds import MAX_ITEMS, MAX_TEXT
from kandev.core.records import Record
from kandev.errors import Invalid
from kandev.executors.arguments import split_arguments
from kandev.mcp.server import TOOLS

LONG, MANY = "x" * (MAX_TEXT + 1), ["x"] * (MAX_ITEMS + 1)
quickly = settings(derandomize=True, max_examples=200, deadline=None)


def test_every_text_and_list_of_a_record_has_a_bound():
    tried = 0
    for model in (model for model in apps.get_models() if issubclass(model, Record)):
        names = {field.name for field in model._meta.concrete_fields}
        for field in model._meta.concrete_fields:
            is_json = isinstance(field, models.JSONField) and field.editable
            is_text = isinstance(field, models.CharField | models.TextField)
            for value in (MANY, [LONG], {"a": MANY}) if is_json else (LONG,) if is_text else ():
                with pytest.raises(ValidationError, match="Shorten it to"):
                    model(**{field.name: value}).clean_fields(exclude=names - {field.name})
                tried += 1
    assert tried > 50


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_argument_of_a_tool_has_a_bound(tool):
    for name in tool.arguments.model_fields:
        for value in (LONG, MANY, [LONG]):
            with pytest.raises(Invalid, match="Shorten it to") as refusal:
                tool.call(None, {name: value})
            assert refusal.value.field == name


def count(value):
    """The values inside it, with an empty list or object counted as holding one."""
    inside = list(value.values()) if isinstance(value, dict) else value
    return (len(inside) or 1) + sum(map(count, inside)) if isinstance(inside, list) else 0


TEXTS = st.text('\\",[{a\u2222', max_size=6)


@quickly
@given(
    st.recursive(TEXTS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8),
    st.integers(1, 10),
)
def test_values_are_counted_without_parsing_and_never_inside_text(value, most):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bounds, "MAX_JSON_VALUES", most)
        text = json.dumps(value, ensure_ascii=False)
        assert bounds.has_too_many_values(text.encode()) == (count(value) > most)
        assert bounds.has_too_many_values(text.encode("utf-16")) or count(value) <= most


@quickly
@given(st.text("a \t\n'\"\\#\xa0", max_size=12))
def test_arguments_are_split_as_shlex_splits_them(line):
    results = []
    for split in (shlex.split, split_arguments):
        with suppress(ValueError):
            results.append(split(line))
    assert results in ([], results[:1] * 2)
