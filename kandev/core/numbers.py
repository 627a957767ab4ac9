"""Numbers as people type them. Each is read as it was plainly meant, or refused with its text in the message.

The fields are text boxes. A browser's number box submits `30-` as empty and `2,50` as 250, and the server cannot tell.
"""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import models

MAX_LENGTH = 40
# Arabic and full-width separators, and the spaces and apostrophes that group digits.
SIGNS = str.maketrans("\u066b\u066c\uff0e\uff0c\u2212\uff04\u00a0\u2009\u202f'\u2019", ". .,-$     ")
DOLLARS = re.compile(r"(?:US ?)?\$ ?(.+)|USD ?(.+)|(.+?) ?(?:\$|USD)", re.IGNORECASE)
NUMBER = re.compile(
    r"""(?P<sign>[-+]?)
    (?: (?P<whole>[0-9]*) | (?P<grouped>[1-9][0-9]{0,2} (?P<by>[ ,.]) [0-9]{3} (?:(?P=by)[0-9]{3})*) )
    (?: (?P<point>[.,]) (?P<fraction>[0-9]+) )?""",
    re.VERBOSE,
)
# Either the point groups thousands or the number has three decimals.
THREE_DIGITS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def parse_number(typed: str, *, whole: bool = False, dollars: bool = False) -> Decimal:
    """Return the number that `typed` means, in any script's digits and with either decimal sign."""
    text = "".join(str(unicodedata.decimal(sign, sign)) for sign in typed[:MAX_LENGTH].translate(SIGNS))
    if dollars and (amount := DOLLARS.fullmatch(text)):
        text = "".join(amount.groups(""))
    if THREE_DIGITS.fullmatch(text):
        text = _without_doubt(text, typed, whole=whole)
    found = NUMBER.fullmatch(text) if len(typed) <= MAX_LENGTH else None
    if not found or not text.strip("+-") or (found["by"] and found["by"] == found["point"]):
        raise _refusal(typed, f"is not a number. Use digits, as in {'30' if whole else '30 or 2.50'}.")
    digits = found["whole"] or re.sub("[ ,.]", "", found["grouped"] or "0")
    number = Decimal(f"{found['sign']}{digits}.{found['fraction'] or 0}")
    # 0 often means no limit, which a slip of the finger must not set.
    if number.is_zero() and number.is_signed():
        raise _refusal(typed, "is not a number. Leave out the minus sign.")
    if whole and number != number.to_integral_value():
        raise _refusal(typed, "is not a whole number.")
    return number


def _without_doubt(text: str, typed: str, *, whole: bool) -> str:
    """Settle a number such as 1,000 or 2.500, or refuse it if people would read it in two ways."""
    as_thousands = re.sub("[.,]", "", text)
    if whole and "," in text:
        return as_thousands
    if not whole and "." in text and not text.endswith("0"):
        return text
    as_decimal = text.replace(",", ".").rstrip("0").rstrip(".")
    raise _refusal(typed, f"can be read in two ways. Write {as_thousands} or {as_decimal}.")


def _refusal(typed: str, reason: str) -> ValidationError:
    shown = typed if len(typed) <= MAX_LENGTH else f"{typed[:MAX_LENGTH]}…"
    return ValidationError(f"“{shown}” {reason}", code="not_a_number")


class NumberBox(forms.TextInput):
    def format_value(self, value: Any) -> str | None:
        """Write a stored number with no exponent and no trailing zeros, so that it is read back as it is."""
        return f"{Decimal(str(value)).normalize():f}" if isinstance(value, float) else super().format_value(value)


class WholeNumberField(forms.IntegerField):
    widget = NumberBox({"inputmode": "numeric"})

    def to_python(self, value: Any) -> int | None:
        text = "" if value is None else str(value).strip()
        return int(parse_number(text, whole=True)) if text else None


class DecimalNumberField(forms.FloatField):
    widget = NumberBox({"inputmode": "decimal"})

    def __init__(self, *, dollars: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.dollars = dollars

    def to_python(self, value: Any) -> Any:
        text = "" if value is None else str(value).strip()
        return float(parse_number(text, dollars=self.dollars)) if text else None


def number_options(field: models.Field) -> dict[str, Any]:
    """Return the arguments of `formfield()` for a model's number field, and none for any other field."""
    if field.choices:
        return {}
    if isinstance(field, models.IntegerField):
        return {"form_class": WholeNumberField, "widget": WholeNumberField.widget}
    if isinstance(field, models.FloatField):
        return {"form_class": DecimalNumberField, "dollars": field.name.endswith("_usd")}
    return {}
