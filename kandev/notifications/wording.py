"""What a message says. Only a task's title comes from outside, and an agent may have written it."""

import unicodedata

# Services differ in their markup and in how to escape it. None gives these look-alikes a meaning.
LOOK_ALIKES = str.maketrans("@<>[]*_`~|\\&", "＠‹›［］∗＿ˋ∼∣∖＆")

HEADINGS = {"needs_you": "Needs you", "fails": "Failed", "finishes": "Finished", "meets_limit": "Met a limit"}
ASKS = "Its agent waits for your answer."
PLAN_READY = "Its plan waits for your approval."
FAILED = "Its agent failed. Open the task to see why."
INTERRUPTED = "Its turn was interrupted when Kandev stopped."
FINISHED = "Its agent has finished, and nothing more is queued."
CREATE_REFUSED = "Its agent tried to create a task beyond your limits. None was created."
APPROVAL_REASONS = {
    "rights": "An agent asked to run it with more rights than its own.",
    "count": "Agents have started as many tasks as you allow.",
    "budget": "A budget is spent.",
    "loop": "It has had many turns in a row without you.",
}


def held(kind: str) -> str:
    return f"{APPROVAL_REASONS.get(kind, 'It could not start by itself.')} The task waits for your approval."


def without_markup(title: str) -> str:
    """Return the title as one line, without mentions or markup."""
    line = " ".join(title.split())
    visible = "".join(character for character in line if unicodedata.category(character) not in ("Cc", "Cf"))
    return visible.translate(LOOK_ALIKES).replace("://", ":∕∕")
