from axe_playwright_python.base import AXE_SCRIPT

from tests.support.forms import fields_in

PASSWORD = "correct horse"
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# Without `resultTypes` it also describes every element that passes, which takes longer.
RUN_AXE = """async (tags) => {
    const options = {runOnly: tags, resultTypes: ["violations"]};
    const {violations} = await axe.run(options);
    return violations.map((one) => [one.id, one.nodes.map((node) => node.html)]);
}"""


def sign_in(page, url, username, password=PASSWORD):
    page.goto(f"{url}/admin/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(f"{url}/admin/")


def start_session(page, url, username, password=PASSWORD):
    """Sign in without showing the form, or the page that it leads to."""
    address = f"{url}/admin/login/"
    token = fields_in(page.request.get(address).text())["csrfmiddlewaretoken"]
    form = {"username": username, "password": password, "csrfmiddlewaretoken": token}
    assert page.request.post(address, form=form, max_redirects=0).status == 302


def accessibility_violations(page):
    # As a script of its own, which Chromium compiles once for all pages, unlike `page.evaluate`.
    session = page.context.new_cdp_session(page)
    session.send("Runtime.evaluate", {"expression": f"{AXE_SCRIPT};0"})
    session.detach()
    return page.evaluate(RUN_AXE, WCAG_AA)


def overflows(page):
    """Whether the page scrolls sideways, or the box round one of its tables does."""
    return page.evaluate(
        """() => document.documentElement.scrollWidth > window.innerWidth
        || [...document.querySelectorAll(".scroll:has(table)")].some(
            (box) => box.scrollWidth > box.clientWidth + 1)"""
    )
