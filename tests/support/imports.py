"""Files to import, and the forms that import them."""

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile


def upload(text, name="file.csv"):
    return SimpleUploadedFile(name, text.encode())


def held_files():
    return default_storage.listdir("pending")[1] if default_storage.exists("pending") else []


def filled_in(page, **changes):
    """What a browser would post from the page's form, after these changes."""
    shown = {field.html_name: field.value() for field in page.context["form"]}
    return {
        name: value for name, value in {**shown, **changes}.items() if value not in (None, False)
    }
