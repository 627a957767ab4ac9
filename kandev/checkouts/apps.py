from importlib import import_module

from django.apps import AppConfig


class CheckoutsConfig(AppConfig):
    name = "kandev.checkouts"

    def ready(self) -> None:
        import_module("kandev.checkouts.receivers")
