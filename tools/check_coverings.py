"""A second set of coverings, for checking only. It shares no code or shapes with training's.

Each is a flat sprite, pasted by the eyes alone. The sprite's eyes are at (150, 120) and (250, 120),
and a typical mouth at (200, 230).
"""

import colorsys
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageDraw

from facetool.imaging.align import similarity_transform
from facetool.imaging.face import Face

Colour = tuple[int, ...]
Sprite = Callable[[ImageDraw.ImageDraw, Colour, Colour], None]
"""Draws in a main colour and a second one."""

_SIDE = 400
_EYES = np.array([(150, 120), (250, 120)])


def duckbill(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.regular_polygon((200, 228, 98), 6, fill=main, outline=second, width=3)
    pen.line((105, 228, 295, 228), second, 3)


def respirator(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.pieslice((80, 20, 320, 300), 0, 180, main)
    for x in (95, 245):
        pen.ellipse((x, 205, x + 60, 270), second)


def tartan_scarf(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.rounded_rectangle((85, 180, 315, 350), 30, main)
    for step in range(0, 150, 36):
        pen.line((90, 195 + step, 310, 195 + step), second, 8)
        pen.line((110 + 1.25 * step, 182, 110 + 1.25 * step, 348), second, 5)


def ringed_bandana(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.polygon([(85, 160), (315, 160), (290, 260), (200, 380), (110, 260)], main)
    for x, y in np.ndindex(5, 4):
        pen.circle((128 + 34 * x + 9 * (y % 2), 182 + 30 * y), 9, outline=second, width=3)


def lettered_mask(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.rounded_rectangle((112, 168, 288, 290), 40, main)
    pen.text((200, 228), "TEAM 23", second, anchor="mm", font_size=36)


def tape(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.line((125, 238, 275, 222), main, 66)


def round_shades(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.line((85, 112, 315, 112), second, 4)
    for x in (150, 250):
        pen.circle((x, 121), 33, tuple(level // 4 for level in main), second, 3)


def half_moon_shades(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    for x in (104, 206):
        pen.pieslice((x, 35, x + 90, 162), 0, 180, (*(level // 5 for level in main), 230))
    pen.line((90, 98, 310, 98), second, 9)


def mirrored_hexagons(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.line((85, 110, 315, 110), (40, 40, 40), 5)
    for x in (148, 252):
        pen.regular_polygon((x, 124, 44), 6, fill=main, outline=(40, 40, 40), width=3)
        pen.line((x - 20, 142, x + 12, 98), (235, 235, 235), 6)


def ski_goggles(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.rounded_rectangle((85, 78, 315, 165), 36, main, second, 9)
    pen.pieslice((172, 138, 228, 200), 180, 360, (0, 0, 0, 0))


def bar(pen: ImageDraw.ImageDraw, main: Colour, second: Colour) -> None:
    pen.rectangle((100, 100, 300, 140), main)


MOUTH: tuple[Sprite, ...] = (
    duckbill,
    respirator,
    tartan_scarf,
    ringed_bandana,
    lettered_mask,
    tape,
)
EYES: tuple[Sprite, ...] = (round_shades, half_moon_shades, mirrored_hexagons, ski_goggles, bar)


def wearing(sprite: Sprite, pixels: np.ndarray, face: Face, rng: np.random.Generator) -> np.ndarray:
    """The photo with the sprite on the face, in random colours."""
    main, second = (
        tuple(int(255 * level) for level in colorsys.hsv_to_rgb(*rng.random(3))) for _ in range(2)
    )
    sheet = Image.new("RGBA", (_SIDE, _SIDE))
    sprite(ImageDraw.Draw(sheet), main, second)
    smooth = cv2.GaussianBlur(np.array(sheet.convert("RGBa")), (0, 0), 40 / face.eye_distance)
    placed = cv2.warpAffine(smooth, similarity_transform(_EYES, face.eyes), pixels.shape[1::-1])
    return (pixels * (1 - placed[..., 3:] / 255) + placed[..., :3]).clip(0, 255).astype(np.uint8)
