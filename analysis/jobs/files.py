"""Jobs' files, all behind Django's storage API so that workers need no disk of their own."""

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage


def write_file(name: str, content: bytes) -> str:
    """Store `content` and return its place, which differs from `name` if that is taken."""
    return default_storage.save(name, ContentFile(content))


def read_file(place: str) -> bytes:
    with default_storage.open(place) as file:
        return file.read()


def upload_place(sha256: str) -> str:
    return f"uploads/{sha256}"
