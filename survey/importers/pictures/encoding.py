"""Encoding pictures again: upright, in sRGB, at a size for screens, and without their metadata."""

import hashlib
import io
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from survey.importers.pictures.files import NOT_TAKEN, PictureFile, PictureFiles
from survey.importers.reader import quoted
from survey.rules.progress import OnProgress
from survey.rules.refusal import Refusal

MAX_PICTURE_BYTES = 50_000_000
MAX_PIXELS = 80_000_000
MAX_SIDE = 1_600  # at which a page of print can still be read
QUALITY = 90
MOST_FAULTS = 20

_UNREADABLE = (OSError, SyntaxError, ValueError, EOFError)
_SRGB = ImageCms.createProfile("sRGB")


class NewPicture(NamedTuple):
    """One that is ready to be stored."""

    name: str
    digest: str
    width: int
    height: int
    read: Callable[[], bytes] | None  # None, if a package came without it


class BadPicture(Exception):
    """Its text continues a sentence that starts with the file's name."""


@contextmanager
def encoding_all(
    pictures: PictureFiles, needed: Collection[str], on_progress: OnProgress
) -> Iterator[list[NewPicture]]:
    """All that can be read, or a refusal if a needed one cannot. They wait on disk meanwhile."""
    names = sorted({*pictures.pictures, *needed})
    encoded, faults = list[NewPicture](), list[str]()
    with TemporaryDirectory() as folder:
        for number, name in enumerate(names):
            try:
                image = _on_white(_read(name, pictures.files[name]))
            except BadPicture as fault:
                if name in needed:
                    faults.append(f"{quoted(name)} {fault}.")
            else:
                (path := Path(folder, str(number))).write_bytes(content := _as_jpeg(image))
                encoded.append(NewPicture(name, _digest(content), *image.size, path.read_bytes))
            if len(faults) == MOST_FAULTS:
                faults.append("There may be more.")
                break
            on_progress(number / len(names))
        if faults:
            raise Refusal(*faults, code="bad_picture", field="pictures")
        yield encoded


def new_picture(name: str, image: Image.Image) -> NewPicture:
    """Of one that Likewise drew."""
    content = _as_jpeg(image)
    return NewPicture(name, _digest(content), *image.size, lambda: content)


def stored_size(content: bytes) -> tuple[int, int] | None:
    """Its width and height, if it is a whole picture of the kind that is stored."""
    with suppress(*_UNREADABLE, Image.DecompressionBombError, Image.DecompressionBombWarning):
        image = Image.open(io.BytesIO(content), formats=["JPEG"])
        if image.mode == "RGB" and max(image.size) <= MAX_SIDE:
            image.load()
            return image.size
    return None


def shrunk(content: bytes, side: int) -> bytes:
    """A stored picture, no larger than `side` either way."""
    image = Image.open(io.BytesIO(content), formats=["JPEG"])
    if max(image.size) <= side:
        return content
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return _as_jpeg(image)


def decoded(name: str, content: bytes) -> Image.Image:
    """Upright, in RGB or RGBA, without metadata, and within MAX_SIDE. Raises BadPicture."""
    too_many = BadPicture(f"is over the limit of {MAX_PIXELS // 10**6} million pixels")
    try:
        image = Image.open(io.BytesIO(content), formats=["JPEG", "PNG", "WEBP"])
        if image.width * image.height > MAX_PIXELS:
            raise too_many
        # A phone's JPEG may hold further frames too, such as a map of depth.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise BadPicture("is an animation. Save one frame of it")
        return _fitted(image)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_many from None
    except UnidentifiedImageError:
        suffix = PurePosixPath(name).suffix.casefold()
        what = f"in {suffix[1:].upper()} format, not" if suffix in NOT_TAKEN else "not"
        raise BadPicture(f"is {what} JPEG, PNG or WebP. Save it as one of those") from None
    except _UNREADABLE:
        raise BadPicture("is damaged. Save or copy it again") from None


def _read(name: str, file: PictureFile) -> Image.Image:
    if file.size > MAX_PICTURE_BYTES:
        raise BadPicture(f"is over the limit of {MAX_PICTURE_BYTES // 10**6} MB")
    return decoded(name, file.read())


def _fitted(image: Image.Image) -> Image.Image:
    # A JPEG can be decoded at a fraction of its size, which is quicker.
    scale = min(1, MAX_SIDE / max(image.size))
    image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    profile = image.info.get("icc_profile")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16 bits of grey, which converting would clip
        image = image.point(lambda value: value / 257 + 0.5).convert("L")
    elif mode == "RGBA" or image.mode not in ("L", "CMYK"):
        image = image.convert(mode)
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    if profile:
        with suppress(ImageCms.PyCMSError):  # browsers too ignore one that does not fit
            in_srgb = ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode=mode)
            image = in_srgb or image
    image = image.convert(mode)
    image.info = {}  # or saving would copy a comment
    return image


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode == "RGB":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _as_jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=QUALITY, subsampling="4:4:4", optimize=True)
    return file.getvalue()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
