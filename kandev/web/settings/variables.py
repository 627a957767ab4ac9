"""Environment variables as rows, for a form whose template includes `settings/variables.html`.

To the save bar the rows are one field, `env_vars`, whose value is a digest of them. A secret is never drawn. One that
was typed stays in its box when htmx redraws the form, and travels encrypted when a whole page is drawn again.
The form also names the rows that were saved when it was drawn, so that rows changed elsewhere since are merged in.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from kandev.agents import env_vars
from kandev.core.drafts import BASELINE
from kandev.core.records import new_id
from kandev.errors import Refusal
from kandev.web.settings.saving import REDRAW, DraftForm

ROW_ID = r"(?:plain|secret)-[0-9a-f]+"


@dataclass(frozen=True)
class Row:
    id: str
    key: str = ""
    value: str = ""  # of a secret, only what was just typed
    held: str = ""  # a secret that was typed on an earlier page, encrypted
    saved: bool = False
    missing: bool = False
    added: bool = False

    @property
    def secret(self) -> bool:
        return self.id.startswith("secret")

    @property
    def blank(self) -> bool:
        return not (self.key or self.value or self.held)

    @property
    def to_hold(self) -> str:
        return env_vars.encrypt(self.value) if self.value else self.held


class Digest(forms.HiddenInput):
    choices: list[tuple[str, str]]  # gives the saved value its name in the save bar's messages


class VariableFields(DraftForm):
    env_vars = forms.CharField(label="Environment variables", required=False, widget=Digest)

    def offer_variables(self, stored: list[dict[str, str]]) -> None:
        self.saved_rows = _saved_rows(stored)
        self.sent_rows = _sent_rows(self.submitted, self.saved_rows)
        self.initial = {**self.initial, "env_vars": _digest(self.saved_rows)}
        names = ", ".join(row.key for row in self.saved_rows) or "No variables"
        self.fields["env_vars"].widget.choices = [(self.initial["env_vars"], names)]
        self.submitted = self.submitted.copy()
        self.submitted.pop("env_vars", None)
        if "variables" in self.submitted:
            if _digest(self.sent_rows) != self.submitted.get(BASELINE + "env_vars"):
                self.sent_rows = _merged(self.sent_rows, self.saved_rows, set(self.submitted.getlist("known-variable")))
            self.submitted["env_vars"] = _digest(self.sent_rows)

    @property
    def rows(self) -> list[Row]:
        status = self.statuses.get("env_vars")
        if status.changed if status else self.is_bound:
            return self.sent_rows
        return self.saved_rows + [row for row in self.sent_rows if row.blank]

    @cached_property
    def next_id(self) -> str:
        return new_id()

    def clean_env_vars(self) -> list[dict[str, Any]]:
        try:
            return [
                {"key": row.key, "value": row.value or _held_value(row), "secret": row.secret}
                for row in self.rows
                if not row.blank
            ]
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


def _held_value(row: Row) -> str:
    return env_vars.reveal([{"key": row.key, "sealed": row.held}])[row.key] if row.secret and row.held else ""


def _saved_rows(stored: env_vars.Stored) -> list[Row]:
    """Return a row for each stored variable.

    Its id follows the value, so the browser replaces its boxes after a save.
    """
    return [
        Row(
            f"{'secret' if shown['secret'] else 'plain'}-{_hash(item)}",
            shown["key"],
            _lines(shown["value"]),
            saved=True,
            missing=shown.get("missing", False),
        )
        for item, shown in zip(stored, env_vars.public(stored), strict=True)
    ]


def _sent_rows(data: QueryDict, saved_rows: list[Row]) -> list[Row]:
    pressed = data.get(REDRAW, "")
    saved = {row.id: row for row in saved_rows}
    rows = {
        name: Row(
            name,
            data.get(f"{name}-key", "").strip(),
            _lines(data.get(f"{name}-value", "")),
            data.get(f"{name}-held", ""),
            saved=name in saved,
            missing=name in saved and saved[name].missing,
        )
        for name in data.getlist("variable")
        if re.fullmatch(ROW_ID, name) and pressed != f"remove-{name}"
    }
    # A button that adds a row has the name of that row's first box as its value, which then gets the focus.
    if adding := re.fullmatch(f"({ROW_ID})-key", pressed):
        rows.setdefault(adding[1], Row(adding[1], added=True))
    return list(rows.values())


def _merged(sent: list[Row], saved: list[Row], known: set[str]) -> list[Row]:
    """Return the user's rows, with what was added, changed or removed elsewhere since the `known` rows were drawn."""
    mine = [row for row in sent if row.saved or row.id not in known or _is_edited(row)]
    taken = known | {row.id for row in mine}
    keys = {row.key for row in mine}
    return mine + [row for row in saved if row.id not in taken and row.key not in keys]


def _is_edited(row: Row) -> bool:
    if row.secret:
        return bool(row.value or row.held)
    return row.id != f"plain-{_hash({'key': row.key, 'value': row.value})}"


def _digest(rows: list[Row]) -> str:
    filled = [row for row in rows if not row.blank]
    return _hash([(row.id, row.key, bool(row.value or row.held) if row.secret else row.value) for row in filled])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _lines(text: str) -> str:
    return re.sub("\r\n?", "\n", text)
