"""Reading pages in tests."""

import re
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser

from django.utils.html import strip_tags


def squeezed(html):
    """The HTML with each run of white space as one space, and none at the inner edge of a tag."""
    return re.sub(r"(<\w[^<>]*>) | (?=</)", lambda found: found[1] or "", " ".join(html.split()))


def seen_in(response):
    """The version that the page's first such form would send."""
    return re.search(r'name="seen" value="(\w+)"', response.text)[1]


def words_of(response):
    """A page's text, as one line."""
    return " ".join(unescape(strip_tags(re.sub(r"<style>.*?</style>", "", response.text, flags=re.DOTALL))).split())


@dataclass
class Form:
    action: str
    hidden: dict = field(default_factory=dict)


def post_forms(html):
    """Each POST form of a page, with its hidden fields."""
    forms = []

    class Reader(HTMLParser):
        form = None

        def handle_starttag(self, tag, attrs):
            attrs = dict(attrs)
            if tag == "form":
                self.form = Form(attrs.get("action", ""))
                if attrs.get("method", "").lower() == "post":
                    forms.append(self.form)
            elif self.form and attrs.get("type") == "hidden":
                self.form.hidden[attrs["name"]] = attrs.get("value", "")

        def handle_endtag(self, tag):
            if tag == "form":
                self.form = None

    Reader().feed(html)
    return forms
