"""Made-up pictures, and zips of them."""

import io

from PIL import Image

from survey.domain.imports.case_imports import import_cases
from survey.importers.cases.columns import CaseChoices
from survey.importers.pictures.files import PictureFiles
from survey.importers.reader import RawFile
from tests.support.templates import from_template
from tests.support.zips import zipped


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def swatch(colour, size=(60, 40), format="PNG", **options):
    return saved(Image.new("RGB", size, colour), format, **options)


def swatches(count, size=(60, 40)):
    """From blue to red, by file name."""
    reds = (255 * number // (count - 1) for number in range(count))
    return {f"secret-{n}.png": swatch((red, 60, 255 - red), size) for n, red in enumerate(reds)}


def import_pictures(owner, files, table=None, name="pictures", **choices):
    """The case set, and the import's notes."""
    return import_cases(
        file=RawFile("cases.csv", table.encode()) if table else None,
        pictures=PictureFiles.in_zip(io.BytesIO(zipped(files))),
        choices=CaseChoices.of({"name": name, **choices}),
        user=owner,
    )


def pictured_study(owner, template="texts", count=4, size=(60, 40), is_open=True, **changes):
    """On swatches, with a `photo`, a `shade` and a hidden `result` for each, and `example.png`."""
    files = swatches(count, size)
    rows = (f"{n},{name},shade {n},{n % 2}" for n, name in enumerate(files))
    table = "\n".join(["id,photo,shade,result", *rows])
    files["example.png"] = swatch("green", (30, 50))
    case_set, _ = import_pictures(owner, files, table, outcome="result", role=["shade=detail"])
    bare = {"vignette": "![A {shade}]({photo})", "phrasing": {}, "attention_checks": []}
    bare |= {"repeated_cases": 0, "cases_each": None}
    return from_template(template, owner, case_set, is_open=is_open, **bare | changes)
