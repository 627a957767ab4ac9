import html
import re
from datetime import UTC, datetime

import pytest
from django import forms
from hypothesis import given
from hypothesis import strategies as st

from kandev.core.drafts import SHOWN, WARNED, DraftMixin, FieldStatus, compare, lost_drafts

SAVED = {"name": "Shop", "notes": "one\ntwo", "shared": True, "size": "s", "tags": ["b", "a"]}
UNTOUCHED = {"name": "Shop", "notes": "one\r\ntwo", "shared": "on", "size": "s", "tags": ["a", "b"]}


class Sample(DraftMixin, forms.Form):
    name = forms.CharField()
    notes = forms.CharField(widget=forms.Textarea, required=False)
    shared = forms.BooleanField(required=False)
    size = forms.ChoiceField(choices=[("s", "Small"), ("m", "Medium"), ("l", "Large")])
    tags = forms.MultipleChoiceField(choices=[("a", "A"), ("b", "B")], required=False)


def hidden(form):
    """The hidden inputs of a drawn form, as a browser submits them."""
    found = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)">', "".join(map(str, form)))
    return {name: html.unescape(value).replace("\n", "\r\n") for name, value in found}


def submit(typed, *, now=None, page=None, saving=True):
    """Submit a page that was drawn from SAVED. A value of None is a control that sends nothing."""
    data = hidden(page or Sample(initial=SAVED)) | UNTOUCHED | typed
    form = Sample({name: value for name, value in data.items() if value is not None}, initial=SAVED | (now or {}))
    form.saving = saving
    form.full_clean()
    return form


@given(baseline=st.sampled_from("abc"), saved=st.sampled_from("abc"), submitted=st.sampled_from("abc"))
def test_only_three_different_values_conflict(baseline, saved, submitted):
    status = compare(baseline=baseline, saved=saved, submitted=submitted)
    assert bool(status.conflict) == (len({baseline, saved, submitted}) == 3)
    assert status.changed == (submitted not in (baseline, saved))


@pytest.mark.parametrize(
    ("typed", "changes"),
    [
        pytest.param({}, {}, id="nothing"),
        pytest.param({"name": "Store"}, {"name": "Store"}, id="text"),
        pytest.param({"notes": "one\r\nthree"}, {"notes": "one\nthree"}, id="lines"),
        pytest.param({"notes": ""}, {"notes": ""}, id="emptied"),
        pytest.param({"shared": None}, {"shared": False}, id="cleared-checkbox"),
        pytest.param({"tags": None}, {"tags": []}, id="cleared-list"),
        pytest.param({"size": None, "notes": None}, {}, id="disabled-controls"),
        pytest.param({"shared": None, "baseline:shared": None}, {}, id="checkbox-never-drawn"),
        pytest.param({"size": "m", "baseline:size": None}, {"size": "m"}, id="value-without-baseline"),
    ],
)
def test_changes_are_what_the_user_changed(typed, changes):
    form = submit(typed)
    assert form.is_valid()
    assert form.changes == changes


def test_untouched_fields_take_what_is_saved_now():
    now = {"notes": "newer", "shared": False, "size": "l", "tags": []}
    form = submit({"name": "Store"}, now=now)
    assert form.cleaned_data == {"name": "Store"} | now
    assert form.changed_data == ["name"]


def test_a_disabled_checkbox_keeps_its_value():
    form = Sample(hidden(Sample(initial=SAVED)), initial=SAVED)
    form.fields["shared"].disabled = True
    assert form.is_valid()
    assert "shared" not in form.changes


def test_a_conflict_keeps_the_draft_and_saving_again_overwrites():
    refused = submit({"size": "m"}, now={"size": "l"})
    assert refused.non_field_errors() == ["“Size” was changed elsewhere to “Large”. Save again to replace that."]
    assert refused["size"].value() == "m"

    again = submit({"size": "m"}, now={"size": "l"}, page=refused)
    assert again.is_valid()
    assert again.changes == {"size": "m"}


def test_a_warning_does_not_cover_a_still_newer_value():
    refused = submit({"name": "Mine"}, now={"name": "Theirs"})
    assert not submit({"name": "Mine"}, now={"name": "Newest"}, page=refused).is_valid()


def test_a_conflict_that_was_only_shown_still_refuses_the_first_save():
    shown = submit({"name": "Mine"}, now={"name": "Theirs"}, saving=False)
    assert (shown.errors, shown["name"].status) == ({}, FieldStatus(True, SHOWN))
    refused = submit({"name": "Mine"}, now={"name": "Theirs"}, page=shown)
    assert (refused.is_valid(), refused["name"].status) == (False, FieldStatus(True, WARNED))


@pytest.mark.parametrize(
    ("button", "saved", "value", "conflict"),
    [
        ("keep-mine", "Theirs", "Mine", False),
        ("keep-mine", "Newest", "Mine", True),
        ("use-saved", "Theirs", "Theirs", False),
    ],
)
def test_either_side_can_be_taken(button, saved, value, conflict):
    shown = submit({"name": "Mine"}, now={"name": "Theirs"}, saving=False)
    settled = submit({"name": "Mine", button: "name"}, now={"name": saved}, page=shown, saving=False)
    assert (settled["name"].value(), settled.has_conflict) == (value, conflict)


@pytest.mark.parametrize(("typed", "lost"), [({}, False), ({"name": "Store"}, True), ({"shared": None}, True)])
def test_a_change_in_a_row_that_vanished_is_noticed(typed, lost):
    form = submit(typed)
    assert lost_drafts(form.submitted, []) == lost
    assert not lost_drafts(form.submitted, [form])


def test_a_field_of_several_controls_is_one_draft():
    class Due(DraftMixin, forms.Form):
        due = forms.SplitDateTimeField()

    drawn, now = datetime(2030, 1, 2, 3, 4, tzinfo=UTC), datetime(2031, 1, 1, tzinfo=UTC)
    data = hidden(Due(initial={"due": drawn})) | {"due_0": "2030-01-02", "due_1": "03:04:00"}
    form = Due(data, initial={"due": now})
    assert form.is_valid()
    assert form.cleaned_data == {"due": now}


def test_a_password_stays_out_of_the_baseline():
    class Secret(DraftMixin, forms.Form):
        secret = forms.CharField(widget=forms.PasswordInput)

    assert "hunter2" not in str(Secret(initial={"secret": "hunter2"})["secret"])
