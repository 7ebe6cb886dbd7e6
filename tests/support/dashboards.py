import re


def open_dashboard(client, job):
    """A finished job's page, once each of its charts has been drawn."""
    assert job.state == "done", job.note
    page = client.get(job.get_absolute_url()).text
    for chart in re.findall(r'<img src="([^"]+/charts/[^"]+)"', page):
        assert b"<svg" in client.get(chart).getvalue()
    return page
