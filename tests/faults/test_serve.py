import signal

import pytest

from tests.support.deployment import family, is_gone
from tests.support.installation import is_healthy, wait_until

pytestmark = pytest.mark.slow

WORKERS = "SELECT count(*) FROM work_worker"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP], ids=str)
def test_however_serve_ends_it_leaves_no_process_behind(embedded, ending):
    with embedded.serving("--workers", 1) as url:
        wait_until(lambda: embedded.value(WORKERS))
        processes = family(embedded.server)
        embedded.server.send_signal(ending)
        wait_until(lambda: all(map(is_gone, processes)))
        assert not is_healthy(url)


def test_a_second_server_on_one_port_is_refused_and_one_that_dies_is_replaced(embedded, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as output, embedded.serving("--only", "web", stderr=output) as url:
        second = embedded.run("serve", "--port", url.rpartition(":")[2], check=False)
        assert second.returncode == 1
        assert "Choose another with --port" in second.stderr

        wait_until(lambda: "Serving" in log.read_text())
        _, *web = family(embedded.server)
        web[0].kill()
        wait_until(lambda: all(map(is_gone, web)))
        wait_until(lambda: is_healthy(url))
    assert "Restarting" in log.read_text()


def test_a_researchers_own_scripts_in_the_current_folder_are_not_imported(embedded):
    for name in ("analysis.py", "survey.py", "numpy.py"):
        (embedded.home / name).write_text("raise SystemExit('imported by mistake')")
    embedded.command.insert(1, "-P")  # as the installed command runs
    with embedded.serving("--workers", 1):
        [job] = embedded.launch({})
        assert len(embedded.outcome(job)["draws"]) == 3
