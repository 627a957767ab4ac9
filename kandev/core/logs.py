"""Log lines, without the secrets that a path or an error may carry."""

import logging
import re

SECRETS = re.compile(
    r"\bkd[vs]_[\w-]+|(?<=/sign-in/)[\w-]{20,}|(?<=/invitation/)[\w-]{20,}|(?<=://)[^/\s@]+(?=@)|(?<=Bearer )\S+"
)


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return SECRETS.sub("[secret]", super().format(record))
