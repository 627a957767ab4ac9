"""Parses a JSON body, once it is known to be small enough."""

from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from kandev.core import bounds
from kandev.errors import Invalid


class BoundedParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if bounds.has_too_many_values(request.body):
            raise Invalid(bounds.TOO_MANY_VALUES)
        return super().parse_body(request)
