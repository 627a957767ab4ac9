"""Whether a model that an agent reports having used is the one that was chosen, under another name."""

import re
from collections.abc import Sequence

from kandev.acp.capabilities import Choice

# With these, the agent picks among several models.
AUTOMATIC = {"auto", "best", "default", "opusplan"}
# What may follow an id without making it another model: a date, a provider's revision or a release channel.
SUFFIX = re.compile(r"(-(\d{3,}|\d{4}-\d\d-\d\d|\d\d-\d\d|0|v\d+|latest|preview|exp|customtools))*")


def is_same_model(chosen: str, used: str, offered: Sequence[Choice]) -> bool:
    """Compare a chosen id or alias with a reported id. A choice that names no one model matches every id."""
    choice = next((one for one in offered if one.id == chosen), Choice(chosen, ""))
    name = _normalised(chosen)
    if name == "default":  # Claude Code describes it by the alias that it stands for
        name = next((one.id for one in offered if _normalised(one.id) == _normalised(choice.description)), name)
    if not name or name.partition("-")[0] in AUTOMATIC:
        return True
    # An alias that the user has pointed at another model has that model as its name.
    return any(_matches(_normalised(one), _normalised(used)) for one in (name, choice.name) if one)


def _matches(name: str, used: str) -> bool:
    if name.isalpha():  # an alias, such as "opus"
        return name in used.split("-")
    return _extends(used, name) or _extends(name, used)


def _extends(longer: str, shorter: str) -> bool:
    _, found, rest = f"-{longer}".partition(f"-{shorter}")
    return bool(found and SUFFIX.fullmatch(rest))


def _normalised(model: str) -> str:
    """Drop a provider's path and an option in brackets, and join the words with hyphens."""
    return "-".join(re.findall(r"[^\W_]+", model[:300].partition("[")[0].rpartition("/")[2].lower()))
