from axe_playwright_python.sync_playwright import Axe

PASSWORD = "correct horse"
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def sign_in(page, url, username, password=PASSWORD):
    page.goto(f"{url}/admin/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(f"{url}/admin/")


def accessibility_violations(page):
    # Without `resultTypes` it also describes every element that passes, which takes longer.
    options = {"runOnly": {"type": "tag", "values": WCAG_AA}, "resultTypes": ["violations"]}
    results = Axe().run(page, options=options)
    return [
        (violation["id"], [node["html"] for node in violation["nodes"]])
        for violation in results.response["violations"]
    ]


def overflows(page):
    """Whether the page scrolls sideways, or the box round one of its tables does."""
    return page.evaluate(
        """() => document.documentElement.scrollWidth > window.innerWidth
        || [...document.querySelectorAll(".scroll:has(table)")].some(
            (box) => box.scrollWidth > box.clientWidth + 1)"""
    )
