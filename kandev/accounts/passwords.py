"""What every form that sets a password shares."""

from typing import Any

from django import forms


class NewPasswordMixin(forms.BaseForm):
    """Reports a weak password at the box that it was chosen in. Django reports it at the box that repeats it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.password_name = "new_password1" if "new_password1" in self.fields else "password1"
        first, second = self.fields[self.password_name], self.fields[self.password_name.replace("1", "2")]
        first.help_text = "At least 8 characters, and not a common password."
        second.label, second.help_text = f"{first.label} again", ""

    def validate_password_for_user(self, user: Any, *_: Any, **__: Any) -> None:
        super().validate_password_for_user(user, password_field_name=self.password_name)  # type: ignore[misc]
