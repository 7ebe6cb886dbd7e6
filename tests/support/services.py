"""Real PostgreSQL and Redis servers, each on a free loopback port with a folder of its own.

    with Postgres() as postgres, Redis() as redis:
        Installation(home, DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url)

A test that starts one is skipped where the server is not installed.
"""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
import redis

from tests.support.installation import free_port, stop, wait_until


class Server:
    stop_signal = signal.SIGTERM

    def __enter__(self):
        self.port, self.process = free_port(), None
        self.folder = Path(tempfile.mkdtemp(prefix="likewise-service-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        """Start it, on the same port and data as before, and wait until it answers."""
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = self.launch(stdout=output, stderr=output, cwd=self.folder)
        wait_until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        if self.process:
            stop(self.process, self.stop_signal)

    def restart(self):
        self.stop()
        self.start()


class Postgres(Server):
    stop_signal = signal.SIGINT  # a fast shutdown, which drops every connection

    def prepare(self):
        self.psycopg = pytest.importorskip("psycopg", reason="needs the `postgres` extra")
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not (initdb := debian[-1] if debian else shutil.which("initdb")):
            pytest.skip("needs PostgreSQL's server programs")
        self.programs = Path(initdb).resolve().parent
        # PostgreSQL refuses to run as root.
        self.account = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self.account:
            shutil.chown(self.folder, "nobody")
        options = ["--username=likewise", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        subprocess.run(
            [self.programs / "initdb", *options, "--no-sync", self.folder / "data"],
            check=True,
            stdout=subprocess.DEVNULL,
            cwd=self.folder,
            **self.account,
        )

    def launch(self, **options):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        # -F: no waiting for the disk, which matters only if the machine loses power.
        command = [self.programs / "postgres", "-D", self.folder / "data", *address, "-F"]
        return subprocess.Popen(command, **self.account, **options)

    @property
    def url(self):
        return self.url_of("postgres")

    def url_of(self, database):
        return f"postgres://likewise@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(self.psycopg.OperationalError), self.psycopg.connect(self.url):
            return True
        return False

    def execute(self, statement):
        with self.psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, template="template1"):
        """Make a database, by default empty, and return its DATABASE_URL."""
        name = f"likewise_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url_of(name)


class Redis(Server):
    """It keeps nothing on disk, so a restart loses every message."""

    def prepare(self):
        if not shutil.which("redis-server"):
            pytest.skip("needs `redis-server` on PATH")

    def launch(self, **options):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return subprocess.Popen(["redis-server", *address, "--save", ""], **options)

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url, retry=None)

    def answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()
        return False

    def flush(self):
        with self.client() as client:
            client.flushall()
