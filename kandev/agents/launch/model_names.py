"""Whether a model that an agent reports having used is the one that was chosen, under another name."""

import re
from collections.abc import Sequence

from kandev.acp.capabilities import Choice

# With these, the agent picks among several models.
AUTOMATIC = {"auto", "best", "default", "opusplan"}
# What may follow an id without making it another model: a release channel or a date.
SUFFIX = re.compile(r"-(0|latest|preview|exp|customtools|(?P<date>\d{4}-\d\d-\d\d|\d\d-\d\d|\d{3,}))$")
REVISION = re.compile(r"-v\d+\b")  # Bedrock's and Vertex's, for Claude. It is also part of a name such as "deepseek-v3"
# Such a Bedrock id does not say which model it stands for.
OPAQUE = re.compile(r"arn:.*:(application-inference-profile|provisioned-model)/")


def is_same_model(chosen: str, used: str, offered: Sequence[Choice]) -> bool:
    """Compare a chosen id or alias with a reported id. A choice that names no one model matches every id."""
    choice = next((one for one in offered if one.id == chosen), Choice(chosen, ""))
    name = _normalised(chosen)
    if name == "default":  # Claude Code describes it by the alias that it stands for
        name = next((one.id for one in offered if _normalised(one.id) == _normalised(choice.description)), name)
    if not name or name.partition("-")[0] in AUTOMATIC or OPAQUE.match(chosen) or OPAQUE.match(used):
        return True
    # An alias that the user has pointed at another model has that model as its name. A family's name says too little.
    names = [name] if _normalised(choice.name).isalpha() and not name.isalpha() else [name, _normalised(choice.name)]
    return any(_matches(one, _normalised(used)) for one in names if one)


def _matches(name: str, used: str) -> bool:
    if name.isalpha():  # an alias, such as "opus"
        return name in used.split("-")
    (name, date), (used, used_date) = _without_suffixes(name), _without_suffixes(used)
    same_date = date == used_date or not (date and used_date)
    return same_date and (f"-{used}".endswith(f"-{name}") or f"-{name}".endswith(f"-{used}"))


def _without_suffixes(name: str) -> tuple[str, str]:
    """Return the name without what a provider puts around it, and its date if it has one."""
    if "claude-" in name:
        name = REVISION.sub("", name[name.index("claude-") :])
    date = ""
    while found := SUFFIX.search(name):
        name, date = name[: found.start()], found["date"] or date
    return name, date


def _normalised(model: str) -> str:
    """Drop a provider's path and an option in brackets, and join the words with hyphens."""
    return "-".join(re.findall(r"[^\W_]+", model[:300].partition("[")[0].rpartition("/")[2].lower()))
