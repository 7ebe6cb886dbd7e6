"""A participant who uses a running server as a browser without cookies would."""

import re
import secrets
import select
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


class Visitor:
    def __init__(self, url, slug, headers=None):
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=90)
        self.headers = headers or {}
        self.pid = secrets.token_hex(12)
        ids = {"PROLIFIC_PID": self.pid, "STUDY_ID": "s", "SESSION_ID": secrets.token_hex(12)}
        self.link = f"/s/{slug}/?{urlencode(ids)}"
        self.acknowledged = []  # the pages that the server said it had stored

    def open(self):
        """Follow the recruiter's link, for the first time or to resume."""
        self.connection.close()
        self.path = self.link
        return self._follow(self.send("GET", self.path))

    def submit(self, fields=None):
        """Send the form, by default with its first options, and return the next page's status."""
        fields = fields or self.first_options()
        response = self.send("POST", self.path, urlencode(fields))
        if response.status == 303 and "_page" in fields:
            self.acknowledged.append(int(fields["_page"]))
        return self._follow(response)

    def first_options(self):
        """By pattern, since a parser would cost a load test as much CPU as the server."""
        inputs = re.findall(r'<input[^>]*\sname="([^"]*)"[^>]*\svalue="([^"]*)"', self.html)
        return dict(reversed(inputs))

    @property
    def is_finished(self):
        return "<form" not in self.html

    def send(self, method, path, body=None):
        form = {"Content-Type": "application/x-www-form-urlencoded"} if body else {}
        self._drop_if_closed()
        self.connection.request(method, path, body, {**self.headers, **form})
        response = self.connection.getresponse()
        self.html = response.read().decode()
        return response

    def _drop_if_closed(self):
        """Servers close idle connections, and a browser then opens another."""
        if self.connection.sock:
            poll = select.poll()
            poll.register(self.connection.sock, select.POLLIN)
            if poll.poll(0):
                self.connection.close()

    def _follow(self, response):
        while response.status in (302, 303, 307):
            self.path = re.sub(r"^https?://[^/]+", "", response.headers["Location"])
            response = self.send("GET", self.path)
        return response.status
