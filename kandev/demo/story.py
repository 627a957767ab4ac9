"""The sample project, and what the demo agent answers to prompts in plain words."""

import json
from textwrap import shorten

from kandev.demo.turn import Turn

BASKET = '''"""A shopping basket. Prices are in cents."""


def total(prices: list[int]) -> int:
    return sum(prices)
'''

BASKET_WITH_DISCOUNT = '''"""A shopping basket. Prices are in cents."""

DISCOUNTS = {"WELCOME10": 10}


def total(prices: list[int], code: str = "") -> int:
    percent_off = DISCOUNTS.get(code.upper(), 0)
    return sum(prices) * (100 - percent_off) // 100
'''

SAMPLE_FILES: dict[str, str] = {
    "README.md": "# Corner shop\n\nA tiny project for trying Kandev. Run its tests with `python -m unittest`.\n",
    ".gitignore": "__pycache__/\n",
    "basket.py": BASKET,
    "test_basket.py": """import unittest

from basket import total


class TotalTest(unittest.TestCase):
    def test_adds_up_prices(self):
        self.assertEqual(total([250, 199]), 449)
""",
}

SAMPLE_TITLE = "Add a discount code to the basket"
SAMPLE_PROMPT = "Let the code WELCOME10 take 10% off the basket's total. Hand the review of edge cases to a new card."

FOLLOW_UP_TITLE = "Review the discount's edge cases"
FOLLOW_UP_PROMPT = "List the edge cases that the basket's discount code should be tested for."

PLAN = ("Read the basket code", "Hand the review to a new card", "Add the discount")

SOURCES = {
    "current_task": "it is this task's profile",
    "workflow_step": "the workflow step names it",
    "workflow": "the workflow names it",
    "workspace": "it is the workspace's default",
}


def answer(turn: Turn, prompt: str) -> None:
    if FOLLOW_UP_PROMPT in prompt:
        _review(turn)
    elif SAMPLE_PROMPT in prompt:
        _add_discount(turn)
    else:
        turn.say(
            f"Hello! I'm the demo agent, on the model `{turn.session.model}`. I follow a script, so I can't do real "
            f"work. For that, give this task a profile of a real agent.\n\nYou wrote:\n\n> {_start_of(prompt)}"
        )


def _start_of(prompt: str) -> str:
    return shorten(prompt[:1000], 200, placeholder="…")


def _add_discount(turn: Turn) -> None:
    turn.think("The total is a plain sum, so the discount fits in one function. The review can run beside it.")
    turn.plan(PLAN, done=0)
    turn.pause(0.5)
    turn.say(
        "`total()` in `basket.py` adds up prices in cents. I'll do two things:\n\n"
        "1. Hand the review to a **new card**. I name no profile, so your Task Actions setting picks one.\n"
        "2. Give `total()` an optional discount code."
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
    if turn.write("basket.py", BASKET_WITH_DISCOUNT):
        turn.plan(PLAN, done=3)
        turn.say(
            'Done: `total([250, 750], "WELCOME10")` now gives `900`.\n\n'
            "Open the new card and look under **Why this profile?** to see how its profile was chosen."
        )
    else:
        turn.say("You refused the edit, so `basket.py` is as it was.")


def _about_new_card(output: str) -> str:
    task = json.loads(output)
    model = f"the model `{task['model']}`" if task["model"] else "the agent's default model"
    return (
        f"The new card has the profile **{task['agent_profile_name']}** and {model}, "
        f"because {SOURCES[task['profile_source']]}."
    )


def _review(turn: Turn) -> None:
    turn.think("Money and codes: rounding, unknown codes, empty input.")
    turn.say(
        f"I'm running on `{turn.session.model}`. These cases deserve a test:\n\n"
        "- An empty basket costs 0, with or without a code.\n"
        "- An unknown code takes nothing off.\n"
        "- `welcome10` works in lower case.\n"
        "- A total of 999 cents rounds down to 899."
    )
