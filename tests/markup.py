"""Reading pages in tests."""

import re


def squeezed(html):
    """The HTML with each run of white space as one space, and none at the inner edge of a tag."""
    return re.sub(r"(<\w[^<>]*>) | (?=</)", lambda found: found[1] or "", " ".join(html.split()))
