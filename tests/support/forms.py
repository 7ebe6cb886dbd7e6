import re
from html import unescape


def fields_in(page):
    """What a browser would post from this HTML, left as it is."""
    fields = {}
    for tag in re.finditer(r"<input [^>]*name=[^>]*>|<select .*?</select>", page, re.S):
        html = tag[0]
        if re.search('type="(checkbox|radio|file)"', html) and " checked" not in html:
            continue
        chosen = re.search(r'value="([^"]*)" selected', html) or re.search(r'value="([^"]*)"', html)
        unvalued = "on" if " checked" in html else ""
        value = unescape(chosen[1]) if chosen else unvalued
        fields[re.search(r'name="([^"]*)"', html)[1]] = value
    return fields
