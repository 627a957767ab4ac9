from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from kandev.core.numbers import DecimalNumberField, NumberBox, WholeNumberField, parse_number

NONSENSE = ["30-", "1e", "1e3", "NaN", "inf", "-0", "-0.0", "-", ".", "5 5", "1,00,0", "1_000", "0x10", "²", "½", "5k"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    {
        "2,50": 2.5,
        " 2.50 ": 2.5,
        ".5": 0.5,
        "0,125": 0.125,
        "1.125": 1.125,
        "1 000": 1000,
        "1\u202f000,5": 1000.5,
        "1'000": 1000,
        "1,000.50": 1000.5,
        "1.000,50": 1000.5,
        "1,000,000": 10**6,
        "$5": 5,
        "5 $": 5,
        "US$ 5": 5,
        "5 usd": 5,
        "\u0662\u066b\u0665": 2.5,
        "\uff13\uff10": 30,
        "": None,
    }.items(),
)
def test_an_amount_means_what_was_typed(typed, meant):
    assert DecimalNumberField(dollars=True, required=False).clean(typed) == meant


@pytest.mark.parametrize(
    ("typed", "meant"), {"1,000": 1000, "1 000": 1000, "3.0": 3, "+3": 3, "३": 3, "-2": -2}.items()
)
def test_a_count_means_what_was_typed(typed, meant):
    assert WholeNumberField().clean(typed) == meant


@pytest.mark.parametrize("typed", [*NONSENSE, "1,000", "2.500", "$1,000", "€5", "$", "$$5", "1,000,50", "1.2.3"])
def test_any_other_amount_is_refused_with_its_text(typed):
    with pytest.raises(ValidationError) as refusal:
        DecimalNumberField(dollars=True, required=False).clean(typed)
    assert refusal.value.messages[0].startswith(f"“{typed}”")


@pytest.mark.parametrize("typed", [*NONSENSE, "2,50", "0.4", "1.000", "$5", "9" * 5000])
def test_any_other_count_is_refused_with_its_text(typed):
    with pytest.raises(ValidationError) as refusal:
        WholeNumberField(required=False).clean(typed)
    assert refusal.value.messages[0].startswith(f"“{typed[:40]}")


@given(st.floats(min_value=1e-12, max_value=1e9))
def test_a_stored_amount_is_read_back_as_it_is(amount):
    assert DecimalNumberField().clean(NumberBox().format_value(amount)) == amount


@given(st.text("0123456789.,' -+$e%\u0665", max_size=9), st.booleans())
def test_what_is_accepted_keeps_its_digits(typed, whole):
    try:
        number = parse_number(typed, whole=whole, dollars=True)
    except ValidationError:
        return
    digits = "".join(str(int(sign)) for sign in typed if sign.isdecimal())
    assert number.copy_abs().normalize().as_tuple().digits == Decimal(digits).normalize().as_tuple().digits
