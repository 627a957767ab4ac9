from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_delete


class AccountsConfig(AppConfig):
    name = "kandev.accounts"

    def ready(self) -> None:
        from kandev.accounts.browsers import note_sign_in
        from kandev.accounts.credentials import announce_revoked

        user_logged_in.connect(note_sign_in)
        for credential in ("ApiToken", "Browser"):
            post_delete.connect(announce_revoked, self.get_model(credential))
