"""The compose file, as far as it can be tried without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml

from tests.support.deployment import ROOT, family, is_gone
from tests.support.installation import free_port, is_healthy, stop, wait_until
from tests.support.local_deployment import LocalDeployment
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow

SECRETS = {"LIKEWISE_SECRET_KEY": "0123456789abcdef" * 4, "POSTGRES_PASSWORD": "fedcba98" * 8}
SITE = "https://study.example.org"
FROM_THE_PROXY = {"Host": "study.example.org", "X-Forwarded-Proto": "https"}


def program(name):
    return shutil.which(name) or pytest.skip(f"needs `{name}` on PATH")


def compose_config(**variables):
    return subprocess.run(
        [program("docker-compose"), "--env-file", ".env.example", "--profile", "https", "config"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            stop(process)


@pytest.mark.parametrize("secret", SECRETS)
def test_secrets_have_no_default(secret):
    refused = compose_config(**{**SECRETS, secret: ""})
    assert refused.returncode
    assert "set it in .env" in refused.stderr


def test_its_commands_make_a_working_site(postgres, redis, tmp_path):
    config = compose_config(**SECRETS, LIKEWISE_URL=SITE)
    assert config.returncode == 0, config.stderr
    services, port = yaml.safe_load(config.stdout)["services"], free_port()
    postgres.execute("CREATE DATABASE likewise")
    # Addresses are all that differs from the file.
    addresses = {"@postgres:": "@127.0.0.1:", "//redis:": "//127.0.0.1:", "0.0.0.0": "127.0.0.1"}
    ports = {"5432": postgres.port, "6379": redis.port, "8000": port}

    def here(text):
        pattern = "|".join(map(re.escape, [*addresses, *ports]))
        return re.sub(pattern, lambda found: str((addresses | ports)[found[0]]), text)

    path = os.pathsep.join(
        map(str, [Path(sys.executable).parent, postgres.programs, os.environ["PATH"]])
    )
    variables = {name: here(value) for name, value in services["web"]["environment"].items()}
    site = LocalDeployment(tmp_path / "data", PATH=path, PYTHONPATH=str(ROOT), **variables)
    log = tmp_path / "log"

    def start(name):
        command = list(map(here, services[name]["command"]))
        return stack.enter_context(
            running(command, env=site.environment, stdout=output, stderr=output)
        )

    def passes_its_check(name):
        command = list(map(here, services[name]["healthcheck"]["test"][1:]))
        return subprocess.run(command, env=site.environment, capture_output=True).returncode == 0

    with log.open("w") as output, ExitStack() as stack:
        assert passes_its_check("postgres")
        assert passes_its_check("redis")
        assert start("migrate").wait() == 0
        assert not passes_its_check("web")
        assert not passes_its_check("worker")
        servers = [start("web"), start("worker")]
        password = site.run("setup").stdout.split()[-1]
        site.make_study()
        wait_until(lambda: site.value("SELECT count(*) FROM work_worker") == 1)
        wait_until(lambda: is_healthy(f"http://127.0.0.1:{port}"))
        assert passes_its_check("web")
        assert passes_its_check("worker")

        visitor = Visitor(f"http://127.0.0.1:{port}", "trial", headers=FROM_THE_PROXY)
        visitor.open()
        while not visitor.is_finished:
            assert visitor.submit() == 200
        site.call("simulate", "trial", "-n", 3)
        [job] = site.launch({"leave_out_simulated": False}, kind="summary")
        assert site.outcome(job)["accuracy"]
        assert visitor.send("GET", "/static/likewise/participant.css").status == 200

        with site.connect() as connection:  # so that the next request fails, and is logged
            connection.execute("UPDATE survey_participant SET status = 'started'")
        assert visitor.open() == 500
        processes = [process for server in servers for process in family(server)]
    wait_until(lambda: all(map(is_gone, processes)))  # after SIGTERM, as Docker sends
    token = visitor.path.split("/")[-2]
    assert "Internal Server Error: /s/trial/" in log.read_text()
    for secret in (token, visitor.pid, password, *SECRETS.values()):
        assert secret not in log.read_text()


def test_caddy_logs_no_address_when_the_web_server_is_down(tmp_path):
    port = free_port()
    url, log = f"http://127.0.0.1:{port}", tmp_path / "log"
    environment = {"LIKEWISE_URL": url, "HOME": str(tmp_path)}
    adapt = [program("caddy"), "adapt", "--config", ROOT / "Caddyfile"]
    adapted = subprocess.check_output(adapt, env=environment, text=True)
    config = json.loads(adapted.replace("web:8000", f"127.0.0.1:{free_port()}"))
    config["admin"] = {"disabled": True}
    config["apps"]["http"]["servers"]["srv0"]["listen"] = [f"127.0.0.1:{port}"]
    (tmp_path / "caddy.json").write_text(json.dumps(config))
    command = [program("caddy"), "run", "--config", tmp_path / "caddy.json"]
    with log.open("w") as output, running(command, env=environment, stderr=output):
        wait_until(lambda: "serving initial configuration" in log.read_text())
        visitor = Visitor(url, "trial")
        assert visitor.open() == 502
        wait_until(lambda: "connection refused" in log.read_text())
    assert visitor.pid not in log.read_text()
