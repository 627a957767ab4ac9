"""Every route, read from the URLconfs."""

import re

from django.urls import get_resolver

from kandev.api.middleware import URLCONF
from tests.everything import SCHEMA

RAW = ("/api/v1/events", "/mcp")  # served ahead of Django


def addresses(patterns, prefix="/"):
    for entry in patterns:
        address = prefix + re.sub(r"\(\?P<(\w+)>.*\)|<(?:\w+:)?(\w+)>", r"{\1\2}", str(entry.pattern)).strip("^$")
        yield from addresses(entry.url_patterns, address) if hasattr(entry, "url_patterns") else [address]


# A page's view does not declare its methods. It takes any but POST for a GET, or refuses it.
ROUTES = [
    (method.upper(), address)
    for urlconf in (None, URLCONF)
    for address in dict.fromkeys(addresses(get_resolver(urlconf).url_patterns))
    for method in SCHEMA["paths"].get(address, ("get", "post"))
]
