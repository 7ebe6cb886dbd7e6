import functools
import hashlib
import http.server
import threading

import pytest

from survey.datasets import Unavailable, compas, compas_table, published_judgments, sources
from survey.rules.refusal import Refusal

ORIGINAL = (
    "id,name,dob,c_case_number,sex,age,race,juv_fel_count,decile_score,juv_misd_count,priors_count,"
    "c_charge_degree,c_charge_desc,decile_score,priors_count,two_year_recid\n"
    "7,secret name,1980-01-01,SECRET123,Male,34,Other,0,3,0,2,F,,3,2,1\n"
)


@pytest.fixture(autouse=True)
def nothing_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("LIKEWISE_DATA", str(tmp_path / "data"))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A local stand-in for a data set's site, serving one made-up file."""
    (tmp_path / "file.csv").write_text(ORIGINAL)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("LIKEWISE_OFFLINE", "0")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        digest = hashlib.sha256(ORIGINAL.encode()).hexdigest()
        yield f"http://127.0.0.1:{server.server_port}/file.csv", digest
        server.shutdown()


def test_names_dates_and_case_numbers_are_not_kept(site, monkeypatch, tmp_path):
    monkeypatch.setattr(compas, "ORIGINAL_URL", site[0])
    monkeypatch.setattr(compas, "ORIGINAL_SHA256", site[1])
    assert compas.compas_cases()["7"]["c_charge_desc"] is None
    (cached,) = (tmp_path / "cache").iterdir()
    assert cached.read_text().splitlines()[1] == "7,Male,34,Other,0,0,2,F,,3,1"


def test_a_download_is_checked_and_then_cached(site, monkeypatch):
    url, digest = site
    assert sources.locate("file.csv", url=url, sha256="0" * 64) is None
    downloaded = sources.locate("file.csv", url=url, sha256=digest)
    monkeypatch.setenv("LIKEWISE_OFFLINE", "1")
    assert sources.locate("file.csv", url=url, sha256=digest) == downloaded
    assert sources.locate("uncached.csv", url=url, sha256=digest) is None


def test_an_altered_file_in_the_data_folder_is_refused(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "defendants.csv").write_text(ORIGINAL)
    with pytest.raises(Refusal, match="differs from the published file"):
        compas_table()


def test_missing_judgments_say_how_to_get_them():
    with pytest.raises(Unavailable, match="LIKEWISE_DATA"):
        published_judgments()
