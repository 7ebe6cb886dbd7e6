"""However `serve` ends, it leaves no process behind. test_compose.py ends it with SIGTERM."""

import signal

import pytest

from tests.support.deployment import family, is_gone
from tests.support.installation import is_healthy, wait_until

pytestmark = pytest.mark.slow


def check_that_all_ends(site, url, ending):
    processes = family(site.server)
    site.server.send_signal(ending)
    wait_until(lambda: all(map(is_gone, processes)))
    assert not is_healthy(url)


def test_it_imports_no_script_from_the_current_folder_and_can_be_killed_outright(embedded):
    for name in ("analysis.py", "survey.py", "numpy.py"):
        (embedded.home / name).write_text("raise SystemExit('imported by mistake')")
    embedded.command.insert(1, "-P")  # as the installed command runs
    with embedded.serving("--workers", 1) as url:
        [job] = embedded.launch({})
        assert len(embedded.outcome(job)["draws"]) == 3
        check_that_all_ends(embedded, url, signal.SIGKILL)


def test_it_keeps_its_port_and_replaces_a_dead_server_until_its_terminal_closes(embedded):
    url = embedded.keep_serving().url
    second = embedded.run("serve", "--port", url.rpartition(":")[2], check=False)
    assert second.returncode == 1
    assert "Choose another with --port" in second.stderr

    wait_until(lambda: "Serving" in embedded.log.read_text())
    _, *web = family(embedded.server)
    web[0].kill()
    wait_until(lambda: all(map(is_gone, web)))
    wait_until(lambda: is_healthy(url))
    assert "Restarting" in embedded.log.read_text()
    check_that_all_ends(embedded, url, signal.SIGHUP)
