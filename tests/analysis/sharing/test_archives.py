import io
from zipfile import ZIP_BZIP2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.sharing.archives import Format, read_archive, writing_archive
from survey.rules.refusal import Refusal
from tests.support.zips import rewritten, unzipped, zipped

FORMAT = Format(name="sample", noun="sample", version=1, max_bytes=2_000_000)
FILES = {"a.txt": b"alpha " * 50, "deep/é.bin": bytes(range(256))}


def written(files):
    file = io.BytesIO()
    with writing_archive(file, FORMAT) as archive:
        for name, content in files.items():
            archive.add(name, content)
        archive.finish({})
    return file.getvalue()


def read(content):
    archive = read_archive(io.BytesIO(content), FORMAT)
    return {name: archive.read(name) for name in archive.hashes}


WHOLE = written(FILES)


def test_reads_the_same_when_unpacked_and_zipped_again():
    inside = {f"My study/{name}": content for name, content in unzipped(WHOLE).items()}
    again = zipped({"__MACOSX/._manifest.json": b"", "My study/.DS_Store": b"", **inside})
    assert read(again) == read(WHOLE) == FILES


@settings(max_examples=400)
@given(st.integers(0, len(WHOLE) - 1), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(place, bits, cut):
    content = bytearray(WHOLE)
    content[place] ^= bits
    try:
        outcome = read(bytes(content[:place] if cut else content))
    except Refusal:
        return
    assert outcome == FILES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"participant,case\n", "is not a sample"),
        (zipped(FILES), "not a Likewise sample"),
        (zipped({"manifest.json": "[" * 100_000}), "is not a sample"),
        (rewritten(WHOLE, format="other"), "not a Likewise sample"),
        (rewritten(WHOLE, format_version=2), "later release"),
        (zipped(unzipped(WHOLE) | {"a.txt": b"beta"}), "a.txt does not match its hash"),
        (zipped({"manifest.json": unzipped(WHOLE)["manifest.json"]}), "a.txt is missing"),
        (rewritten(WHOLE, {"files/../x": b""}), "not a safe name"),
        (rewritten(WHOLE, {"/x": b""}), "not a safe name"),
        (rewritten(WHOLE, {"zeros": bytes(2_000_001)}), "may unpack to 2 MB"),
        (zipped(unzipped(WHOLE), ZIP_BZIP2), "not compressed in the usual way"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_with_the_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_writes_nothing_that_it_would_refuse_for_size():
    with pytest.raises(Refusal, match="may unpack to 2 MB"):
        written({"zeros": bytes(2_000_001)})
