"""What the demo agent answers to prompts in plain words: the sample project's story, from its card to its merge."""

import json
from textwrap import shorten

from kandev.demo import shop
from kandev.demo.turn import Turn

FOLLOW_UP_TITLE = "Review the discount's edge cases"
FOLLOW_UP_PROMPT = "List the edge cases that the basket's discount code should be tested for."

PLAN = ("Read the basket code", "Hand the review to a new card", "Add the discount")

SOURCES = {
    "current_task": "it is this task's profile",
    "workflow_step": "the workflow step names it",
    "workflow": "the workflow names it",
    "workspace": "it is the workspace's default",
}

# Phrases by which the demo agent recognises Kandev's own prompts.
REPORT = "Your subtasks have come to rest"
COMMENTS = "Please address these comments"
UTILITY = f"<task>\n{shop.TITLE}"
UTILITY_ANSWERS = {
    "Review this change": "basket.py:7: An unknown code takes nothing off and says nothing, so a typo goes unnoticed.",
    "Write the subject line": shop.TITLE,
    "Write the body": "The code takes 10% off the total, in upper or lower case.",
}

YOUR_TURN = (
    "Now it's your turn:\n\n"
    "1. Open **Review changes** (on a phone, the **Changes** tab) and read my diff.\n"
    "2. Press **Merge** there. The work lands on `main`, and this card moves to Done.\n"
    "3. On the board, open the new card. **Why this profile?** shows how its model was chosen."
)
TRY_AGAIN = "Write **try again**, and I'll ask for the edit once more."


def answer(turn: Turn, prompt: str) -> None:
    code = _code_of_the_task(turn)
    if UTILITY in prompt:
        written = (text for job, text in UTILITY_ANSWERS.items() if prompt.startswith(job))
        turn.say(next(written, "I'm the demo agent, and my script has no answer to this."))
    elif FOLLOW_UP_PROMPT in prompt:
        _review(turn)
    elif shop.code_asked_for(prompt):
        _add_discount(turn, shop.code_asked_for(prompt))
    elif code and REPORT in prompt:
        _sum_up(turn, code, reviewed="finished its turn" in prompt)
    elif code and COMMENTS in prompt:
        turn.say(
            "Your comments reached me, each with its file and line. A real agent would now change the code, but my "
            "script ends here. Press **Merge** on the changes page when you are ready."
        )
    elif code and not _has(turn, code) and "try again" in prompt.casefold():
        if _edit(turn, code):
            turn.say(YOUR_TURN)
    else:
        turn.say(
            f"Hello! I'm the demo agent, on the model `{turn.session.model}`. I follow a script, so I can't do real "
            f"work. For that, give this task a profile of a real agent.\n\nYou wrote:\n\n> {_start_of(prompt)}"
        )


def _start_of(prompt: str) -> str:
    return shorten(prompt[:1000], 200, placeholder="…")


def _code_of_the_task(turn: Turn) -> str:
    """Return the discount code that the task asks for, or "" outside the sample project."""
    prompts = (one["content"]["text"] for one in turn.session.history if one["sessionUpdate"] == "user_message_chunk")
    return next(filter(None, map(shop.code_asked_for, prompts)), "")


def _basket(turn: Turn) -> str:
    path = turn.session.cwd / "basket.py"
    return path.read_text(errors="replace") if path.is_file() else ""


def _has(turn: Turn, code: str) -> bool:
    return code in shop.codes_in(_basket(turn))


def _add_discount(turn: Turn, code: str) -> None:
    turn.think("The discount fits in one function. The review can run beside it.")
    turn.plan(PLAN, done=0)
    turn.pause(0.5)
    turn.say(
        "`total()` in `basket.py` adds up prices in cents. I'll do two things:\n\n"
        "1. Hand the review to a **new card**. I name no profile, so your Task Actions setting picks one.\n"
        f"2. Teach `total()` the code `{code}`."
    )
    turn.plan(PLAN, done=1)
    turn.pause(0.5)
    worked, output = turn.tool(
        "create_task_kandev", {"title": FOLLOW_UP_TITLE, "prompt": FOLLOW_UP_PROMPT, "parent_id": "self"}
    )
    turn.pause(0.5)
    turn.say(_about_new_card(output) if worked else f"Kandev did not create the card:\n\n> {output}")
    turn.plan(PLAN, done=2)
    turn.pause(0.5)
    if _edit(turn, code) and not worked:  # with a card, the story goes on when Kandev reports on it
        turn.say("Open **Review changes** to read my diff, then press **Merge**.")


def _edit(turn: Turn, code: str) -> bool:
    if not turn.write("basket.py", shop.with_code(_basket(turn), code)):
        turn.say(f"You refused the edit, so `basket.py` is as it was. {TRY_AGAIN}")
        return False
    turn.plan(PLAN, done=3)
    turn.say(f'Done: `total([250, 750], "{code}")` now gives `900`.')
    return True


def _about_new_card(output: str) -> str:
    task = json.loads(output)
    model = f"the model `{task['model']}`" if task["model"] else "the agent's default model"
    return (
        f"The new card has the profile **{task['agent_profile_name']}** and {model}, "
        f"because {SOURCES[task['profile_source']]}."
    )


def _sum_up(turn: Turn, code: str, *, reviewed: bool) -> None:
    news = "The review is back with four edge cases." if reviewed else "The review did not finish."
    if not _has(turn, code):
        turn.say(f"{news} The discount is still missing. {TRY_AGAIN}")
    else:
        turn.say(f"{news}{' The new code handles each.' if reviewed else ''} {YOUR_TURN}")


def _review(turn: Turn) -> None:
    turn.think("Money and codes: rounding, unknown codes, empty input.")
    turn.say(
        f"I'm running on `{turn.session.model}`. These cases deserve a test:\n\n"
        "- An empty basket costs 0, with or without a code.\n"
        "- An unknown code takes nothing off.\n"
        "- A code works in lower case too.\n"
        "- A total of 999 cents rounds down to 899."
    )
