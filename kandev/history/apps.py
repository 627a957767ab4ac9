from django.apps import AppConfig


class HistoryConfig(AppConfig):
    name = "kandev.history"

    def ready(self) -> None:
        from kandev.history.recording import connect

        connect()
