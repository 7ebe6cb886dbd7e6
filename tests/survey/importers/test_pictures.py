import io
import struct
import zlib

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from PIL import Image, ImageCms

from survey.domain.design.pictures import pictures_of, read_picture
from survey.domain.imports.case_imports import delete_case_set
from survey.importers.pictures import encoding, files
from survey.models import CaseSet
from survey.rules.refusal import Refusal
from tests.support.imports import run
from tests.support.pictures import import_pictures, saved, swatch
from tests.support.zips import zipped
from work.models import LooseFile

RED, BLUE = swatch("red"), swatch("blue")
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"/>'


def stored_image(owner, content, name="one.jpg"):
    case_set, _ = import_pictures(owner, {name: content})
    return Image.open(io.BytesIO(read_picture(case_set.pictures.get())))


def named(case_set, column="photo"):
    return {key: values[column] for key, values in case_set.cases.values_list("key", "values")}


def stored_files():
    return default_storage.listdir("pictures")[1] if default_storage.exists("pictures") else []


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + RED[24:29]
    return RED[:12] + header + struct.pack(">I", zlib.crc32(header)) + RED[33:]


def test_a_phones_photo_is_turned_shrunk_and_loses_its_metadata(owner):
    image = Image.new("RGB", (2000, 500), "blue")
    image.paste("red", (0, 0, 1000, 500))
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "SecretPhone"  # to be turned clockwise, and its maker
    extras = {"exif": exif, "comment": "SecretNote", "xmp": b"SecretPlace"}
    photo = saved(image, "MPO", save_all=True, append_images=[image.resize((8, 2))], **extras)

    stored = stored_image(owner, photo)

    assert (stored.format, stored.size) == ("JPEG", (400, 1600))
    assert b"Secret" in photo
    assert b"Secret" not in stored.fp.getvalue()
    assert stored.getpixel((200, 100)) == pytest.approx((255, 0, 0), abs=3)


def with_swapped_primaries():
    """A profile in which the first channel is blue."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (saved(Image.new("RGBA", (9, 9), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("LA", (9, 9), (0, 128))), (127, 127, 127)),
        (saved(Image.new("P", (9, 9), 0), transparency=0), (255, 255, 255)),
        (saved(Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (saved(Image.fromarray(np.full((9, 9), 16_384, np.uint16))), (64, 64, 64)),
        (saved(Image.new("1", (9, 9), 1)), (255, 255, 255)),
        (swatch("teal", format="WEBP", lossless=True), (0, 128, 128)),
        (swatch("red", icc_profile=with_swapped_primaries()), (0, 0, 255)),
        (swatch("red", icc_profile=b"no profile"), (255, 0, 0)),
    ],
    ids=["RGBA", "LA", "palette", "CMYK", "16 bits", "1 bit", "WebP", "profile", "bad profile"],
)
def test_colours_are_those_that_a_screen_would_show(owner, content, colour):
    assert stored_image(owner, content).getpixel((4, 4)) == pytest.approx(colour, abs=3)


def test_what_is_not_taken_is_refused_by_name_and_nothing_is_stored(owner):
    frames = {"save_all": True, "append_images": [Image.new("RGB", (60, 40), "blue")]}
    faulty = {
        "logo.svg": (SVG, "is in SVG format, not JPEG, PNG or WebP"),
        "renamed.png": (SVG, "is not JPEG, PNG or WebP"),
        "old.gif": (swatch("red", format="GIF"), "is in GIF format"),
        "moving.png": (swatch("red", **frames), "is an animation"),
        "moving.webp": (swatch("red", format="WEBP", **frames), "is an animation"),
        "cut.jpg": (swatch("red", (400, 400), "JPEG")[:900], "is damaged"),
        "large.png": (png_claiming(9_000, 9_000), "is over the limit of 80 million pixels"),
        "bomb.png": (png_claiming(90_000, 90_000), "is over the limit of 80 million pixels"),
    }
    with pytest.raises(Refusal) as refusal:
        import_pictures(owner, {"fine.png": RED} | {name: one[0] for name, one in faulty.items()})

    for name, (_, why) in faulty.items():
        assert f"“{name}” {why}" in str(refusal.value)
    assert not (CaseSet.objects.exists())
    assert not (stored_files())


@pytest.mark.parametrize(
    ("module", "limit", "why"),
    [
        (files, "MAX_PICTURES", "up to 1 pictures"),
        (files, "MAX_TOTAL_BYTES", "GB in all"),
        (encoding, "MAX_PICTURE_BYTES", "“a.png” is over the limit"),
    ],
)
def test_limits(owner, monkeypatch, module, limit, why):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(Refusal, match=why):
        import_pictures(owner, {"a.png": RED, "b.png": BLUE})


@pytest.mark.parametrize(
    "cells",
    [
        ("Ann.PNG", "André.png"),
        ("ann.png", "ANDRÉ.PNG"),
        ("Ann", "André"),
        ("faces/Ann.PNG", "./faces/André.png"),
        ("C:\\study\\faces\\Ann.PNG", "/home/me/faces/André.png"),
    ],
)
def test_a_zip_as_a_mac_makes_it_and_names_as_people_type_them(owner, cells):
    content = {"faces/": b"", "faces/Ann.PNG": RED, "faces/Andre\u0301.png": BLUE}
    litter = ["__MACOSX/faces/._Ann.PNG", "faces/.DS_Store", "faces/Thumbs.db", "faces/._Ann.PNG"]
    table = f"id,age,photo\n1,30,{cells[0]}\n2,40,{cells[1]}\n"

    case_set, notes = import_pictures(owner, content | dict.fromkeys(litter, b"x"), table)

    assert named(case_set) == {"1": "Ann.PNG", "2": "André.png"}
    assert (case_set.columns[1].type, case_set.columns[1].role) == ("picture", "feature")
    assert notes[-1] == "The cases name their pictures in “photo”."


def test_folders_tell_files_of_one_name_apart(owner):
    content = {"all/men/1.png": RED, "all/women/1.png": BLUE}
    case_set, _ = import_pictures(owner, content, "id,photo\na,women/1.png\nb,men/1\nc,men/1.png\n")
    assert named(case_set) == {"a": "women/1.png", "b": "men/1.png", "c": "men/1.png"}

    with pytest.raises(Refusal, match=r"“1\.png” could be any of “men/1\.png”, “women/1\.png”"):
        import_pictures(owner, content, "id,photo\na,1.png\n")
    with pytest.raises(Refusal, match=r"name “1\.png” in different folders"):
        import_pictures(owner, {"1.png": RED}, "id,photo\na,men/1.png\nb,women/1.png\n")


def test_ids_can_name_the_pictures_and_other_numbers_do_not(owner):
    content = {"1.png": RED, "2.png": BLUE, "3.png": RED}
    case_set, _ = import_pictures(owner, content, "id,children\n1,2\n2,1\n3,1\n")

    assert named(case_set, "id") == {"1": "1.png", "2": "2.png", "3": "3.png"}
    assert [column.type for column in case_set.columns] == ["picture", "number"]

    ranked = "id,rank\n1,2\n2,1\n3,3\n"
    with pytest.raises(Refusal, match="Each of “id”, “rank” could name the pictures"):
        import_pictures(owner, content, ranked, name="ranked")
    case_set, _ = import_pictures(owner, content, ranked, name="ranked", type=["rank=picture"])
    assert named(case_set, "rank")["1"] == "2.png"


def test_missing_and_extra_files_are_named(owner):
    content = {"a.png": RED, "spare.png": BLUE, "logo.svg": SVG, "notes.txt": b"x"}
    with pytest.raises(Refusal, match=r"Row 3, column “photo”: “b\.png” is not among the pictures"):
        import_pictures(owner, content, "id,photo\n1,a.png\n2,b.png\n")
    with pytest.raises(Refusal, match=r"No column names the pictures.*“a\.png”"):
        import_pictures(owner, content, "id,photo\n1,x.png\n")

    case_set, notes = import_pictures(owner, content, "id,photo\n1,a.png\n2,NA\n")

    assert named(case_set) == {"1": "a.png", "2": None}
    assert notes[-3:] == [
        "Rows with no picture in “photo”: 1.",
        "Pictures that no case names, kept for the study’s texts: “spare.png”.",
        "Files left out, as no JPEG, PNG or WebP picture: “logo.svg”, “notes.txt”.",
    ]


@pytest.mark.postgresql_too
def test_the_command_takes_a_folder_or_a_zip_and_repeating_it_changes_nothing(owner, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.png").write_bytes(RED)
    (packed := tmp_path / "in.zip").write_bytes(zipped({"in/a.png": RED}))

    run("import_cases", "alone", "--pictures", folder)
    assert "picture: picture, feature" in run("import_cases", "alone", "--pictures", packed)
    (folder / "a.png").write_bytes(BLUE)
    with pytest.raises(CommandError, match="a different case set"):
        run("import_cases", "alone", "--pictures", folder)
    with pytest.raises(CommandError, match="must come in a zip file"):
        run("import_cases", "other", "--pictures", folder / "a.png")

    assert named(CaseSet.objects.get(), "picture") == {"a": "a.png"}
    assert len(stored_files()) == 1
    assert not LooseFile.objects.exists()


def test_importing_again_mends_a_lost_file(owner):
    case_set, _ = import_pictures(owner, {"a.png": RED})
    default_storage.delete((picture := case_set.pictures.get()).file)
    with pytest.raises(Refusal, match="missing from storage"):
        read_picture(picture)

    import_pictures(owner, {"a.png": RED})

    assert Image.open(io.BytesIO(read_picture(pictures_of(case_set)["a.png"], 30))).size == (30, 20)


def test_pictures_go_with_their_case_set(owner, django_capture_on_commit_callbacks):
    case_set, _ = import_pictures(owner, {"a.png": RED})
    kept, _ = import_pictures(owner, {"a.png": RED}, name="kept")
    with django_capture_on_commit_callbacks(execute=True):
        delete_case_set(case_set=case_set, user=owner)

    assert [f"pictures/{name}" for name in stored_files()] == [kept.pictures.get().file]
