from django.conf import settings
from django.urls import reverse


def page_url(name: str, *args: object) -> str:
    """A page's path. Unlike `reverse`, it also works in a request to the API, which has a URLconf of its own."""
    return reverse(name, urlconf=settings.ROOT_URLCONF, args=args)
