"""Drawings of made-up houses, so that the pictures template runs with no files of one's own."""

from random import Random

from PIL import Image, ImageDraw

from survey.importers.pictures.encoding import NewPicture, new_picture
from survey.rules.columns import CaseValues, Column

HOUSES_CREDIT = "Drawn by Likewise from a fixed seed. No picture shows a real house."
HOUSES_COLUMNS = (
    Column(name="picture", type="picture", label="House"),
    Column(name="storeys", type="number", label="Storeys", role="detail"),
    Column(name="windows", type="number", label="Windows across", role="detail"),
    Column(name="walls", type="category", label="Walls", role="detail"),
    Column(name="roof", type="category", label="Roof", role="detail"),
    Column(name="trees", type="number", label="Trees", role="detail"),
)
SIZE = 60
WALLS = {"red": "#b5523b", "yellow": "#ecc95e", "white": "#f6f3ea", "blue": "#5b87b5"}

_WIDTH, _HEIGHT, _GROUND = 960, 720, 620  # drawn at twice the size, for smooth edges
_BAY, _STOREY, _INK = 120, 140, "#2d2a32"


def made_up_houses() -> tuple[dict[str, CaseValues], list[NewPicture]]:
    random = Random(0)
    cases, pictures = dict[str, CaseValues](), []

    # Only `random()` is promised to give the same numbers in every version of Python.
    def below(count: int) -> int:
        return int(random.random() * count)

    while len(cases) < SIZE:
        storeys, windows, trees = 1 + below(3), 2 + below(4), below(3)
        walls, roof = [*WALLS][below(len(WALLS))], ("pitched", "flat")[below(2)]
        look: CaseValues = {
            "storeys": storeys,
            "windows": windows,
            "walls": walls,
            "roof": roof,
            "trees": trees,
        }
        if not any(look.items() <= other.items() for other in cases.values()):
            key = f"made-up-{len(cases) + 1}"
            cases[key] = {"picture": f"{key}.jpg", **look}
            pictures.append(new_picture(f"{key}.jpg", _draw(storeys, windows, walls, roof, trees)))
    return cases, pictures


def _draw(storeys: int, windows: int, walls: str, roof: str, trees: int) -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "#d9ecf7")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, _GROUND, _WIDTH, _HEIGHT), "#8db86a")
    left, top = (_WIDTH - windows * _BAY) // 2, _GROUND - storeys * _STOREY
    right = _WIDTH - left
    for middle in (left - 95, right + 95)[:trees]:
        draw.rectangle((middle - 12, _GROUND - 110, middle + 12, _GROUND + 10), "#6b4a2f")
        draw.ellipse((middle - 70, _GROUND - 260, middle + 70, _GROUND - 90), "#3f7d45")
    draw.rectangle((left, top, right, _GROUND), WALLS[walls], _INK, 4)
    if roof == "pitched":
        draw.polygon([(left - 25, top), (_WIDTH // 2, top - 140), (right + 25, top)], "#57505c")
    else:
        draw.rectangle((left - 15, top - 24, right + 15, top), "#57505c")
    for storey in range(storeys):
        for bay in range(windows):
            x, y = left + bay * _BAY + 30, _GROUND - (storey + 1) * _STOREY + 32
            if storey == 0 and bay == windows // 2:
                draw.rectangle((x, y, x + 60, _GROUND), "#4a3526", _INK, 4)
            else:
                draw.rectangle((x, y, x + 60, y + 68), "#eaf6ff", _INK, 4)
    return image.reduce(2)
