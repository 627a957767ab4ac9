from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class AccountsConfig(AppConfig):
    name = "kandev.accounts"

    def ready(self) -> None:
        from kandev.accounts.browsers import note_sign_in

        user_logged_in.connect(note_sign_in)
