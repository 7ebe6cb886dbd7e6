import hashlib
import io
import json
from zipfile import ZIP_DEFLATED, ZipFile


def unzipped(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, compression=ZIP_DEFLATED):
    file = io.BytesIO()
    with ZipFile(file, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def rewritten(content, changes=(), **manifest_changes):
    """The archive with some files replaced, and a manifest whose hashes agree with them."""
    files = unzipped(content) | dict(changes)
    manifest = json.loads(files.pop("manifest.json")) | manifest_changes
    manifest["sha256"] = {name: hashlib.sha256(files[name]).hexdigest() for name in files}
    return zipped(files | {"manifest.json": json.dumps(manifest)})
