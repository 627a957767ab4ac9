"""The sample project: its files, and the task that is set in it."""

import json
import re
from itertools import count

BASKET = '''"""A shopping basket. Prices are in cents."""


def total(prices: list[int]) -> int:
    return sum(prices)
'''

BASKET_WITH_DISCOUNTS = '''"""A shopping basket. Prices are in cents."""

DISCOUNTS = {discounts}


def total(prices: list[int], code: str = "") -> int:
    percent_off = DISCOUNTS.get(code.upper(), 0)
    return sum(prices) * (100 - percent_off) // 100
'''

FILES: dict[str, str] = {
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

TITLE = "Add a discount code to the basket"
PROMPT = "Let the code {code} take 10% off the basket's total. Hand the review of edge cases to a new card."
FIRST_CODE = "WELCOME10"


def prompt_for(basket: str) -> str:
    """Return a prompt for a code that this `basket.py` lacks, so that there is work to do after a merge too."""
    taken = codes_in(basket)
    codes = (f"ENCORE{number}" if number else FIRST_CODE for number in count())
    return PROMPT.format(code=next(code for code in codes if code not in taken))


def code_asked_for(prompt: str) -> str:
    found = re.search(PROMPT.format(code=r"(\w+)"), prompt)
    return found[1] if found else ""


def codes_in(basket: str) -> list[str]:
    return re.findall(r'"(\w+)": 10\b', basket)


def with_code(basket: str, code: str) -> str:
    return BASKET_WITH_DISCOUNTS.format(discounts=json.dumps(dict.fromkeys([*codes_in(basket), code], 10)))
