"""Reading pages in tests."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser


def squeezed(html):
    """The HTML with each run of white space as one space, and none at the inner edge of a tag."""
    return re.sub(r"(<\w[^<>]*>) | (?=</)", lambda found: found[1] or "", " ".join(html.split()))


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
