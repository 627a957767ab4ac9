"""How much CPU time formatting may take, for one text and for one page. Past that, text is shown plain."""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse

# Several times what usual text takes.
TEXT_SECONDS, CHARACTER_SECONDS = 0.25, 10e-6
PAGE_SECONDS = 1.5


def for_text(length: int) -> float:
    return min(TEXT_SECONDS + CHARACTER_SECONDS * length, PAGE_SECONDS)


class TooSlow:
    """The texts that last used up their budget. One that is streaming comes again with each chunk, a little longer."""

    def __init__(self) -> None:
        self._texts: deque[str] = deque(maxlen=16)

    def add(self, text: str) -> None:
        self._texts.append(text)

    def has_start_of(self, text: str) -> bool:
        return text.startswith(tuple(self._texts))


@dataclass
class PageBudget:
    """The seconds that are left. A text may begin while there are any, and then has all of its own budget."""

    markdown: float = field(default_factory=lambda: PAGE_SECONDS)
    comparing: float = field(default_factory=lambda: PAGE_SECONDS)
    highlighting: float = field(default_factory=lambda: PAGE_SECONDS)


_page: ContextVar[PageBudget] = ContextVar("page_budget")


def for_page() -> PageBudget:
    return _page.get(None) or PageBudget()


def page_budget(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        token = _page.set(PageBudget())
        try:
            return get_response(request)
        finally:
            _page.reset(token)

    return middleware
