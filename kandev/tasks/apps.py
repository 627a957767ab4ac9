from importlib import import_module

from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "kandev.tasks"

    def ready(self) -> None:
        import_module("kandev.tasks.receivers")
