"""Log lines without the secrets that addresses and database errors carry."""

import logging
import re

# Each pattern's first group stays, and the rest is replaced.
SECRETS = [
    re.compile(r"(/s/[^/\s]+/)[^\s/?]+"),  # a resume link's token
    re.compile(r"(\?)\w+=\S+"),  # a query, where recruiters put their ids
    re.compile(r"(\bToken )[\w.~+/=-]{16,}"),  # ours, or Prolific's
    re.compile(r"(\b(?:DETAIL|CONTEXT|LINE \d+):\s+).*"),  # where PostgreSQL quotes values
    re.compile(r"(://[^:/\s]*:)[^@\s]+(?=@)"),  # a service's password
]


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in SECRETS:
            text = secret.sub(r"\1[hidden]", text)
        return text
