"""Draw things on a face, to train on: some cover its mouth or eyes, and some only look as if."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike


class Canvas:
    """Paints on a copy of a photo, in the face's own coordinates.

    The eyes are at (-0.5, 0) and (0.5, 0), the mouth is at (0, 1), and the chin near (0, 1.65).
    `scenery` is photos whose corners serve as prints and reflections.
    """

    def __init__(
        self,
        pixels: np.ndarray,
        points: np.ndarray,
        scenery: Sequence[np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self.pixels, self.rng, self._scenery = pixels.copy(), rng, scenery
        self._origin = points[:2].mean(axis=0)
        self._axes = np.array([points[1] - points[0], points[3:].mean(axis=0) - self._origin])
        self._size = pixels.shape[1], pixels.shape[0]

    def shape(self, *outlines: ArrayLike, width: float = 0, closed: bool = True) -> np.ndarray:
        """From 0 to 1: the inside of the outlines or, given a width, the lines themselves."""
        mask = np.zeros(self.pixels.shape[:2], np.uint8)
        thickness = max(round(width * float(np.linalg.norm(self._axes[1]))), 1)
        for outline in outlines:
            corners = [
                np.rint((np.array(outline) @ self._axes + self._origin) * 8).astype(np.int32)
            ]
            if width:
                cv2.polylines(mask, corners, closed, 255, thickness, cv2.LINE_AA, 3)
            else:
                cv2.fillPoly(mask, corners, 255, cv2.LINE_AA, 3)
        return mask * np.float32(1 / 255)

    def paint(self, shape: np.ndarray, material: np.ndarray, softness: float = 0) -> None:
        if softness > 0.3:
            shape = cv2.GaussianBlur(shape, (0, 0), softness)
        self.pixels = cv2.blendLinear(material, self.pixels, shape, 1 - shape)

    def transplanted(self, pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Another photo, with its face laid over this one and tinted to its skin."""
        donor = Canvas(pixels, points, (), self.rng)
        linear = np.linalg.solve(donor._axes, self._axes)
        matrix = np.vstack([linear, self._origin - donor._origin @ linear]).T
        laid = cv2.warpAffine(pixels, matrix, self._size, borderMode=cv2.BORDER_REPLICATE)
        tint = np.clip((self.skin_colour() + 10) / (donor.skin_colour() + 10), 0.4, 1.4)
        return cv2.transform(laid, np.diag(tint))

    def plain(self, colour: np.ndarray) -> np.ndarray:
        dot = np.clip(colour, 0, 255).astype(np.uint8).reshape(1, 1, 3)
        return cv2.repeat(dot, *self._size[::-1])

    def any_colour(self) -> np.ndarray:
        rng = self.rng
        grey = rng.choice([rng.uniform(0, 45), rng.uniform(0, 255), rng.uniform(205, 255)])
        return rng.uniform(0, 255, 3) if rng.random() < 0.5 else grey + rng.normal(0, 6, 3)

    def skin_colour(self) -> np.ndarray:
        cheeks = np.array([(-0.45, 0.45), (0.45, 0.45), (0, -0.45)]) @ self._axes + self._origin
        x, y = np.clip(cheeks, 0, np.array(self._size) - 1).astype(int).T
        return np.median(self.pixels[y, x], axis=0)

    def clouds(self, across: int, down: int) -> np.ndarray:
        """Smooth noise of spread about 1, with so many bumps each way."""
        coarse = self.rng.standard_normal((down, across), np.float32)
        return cv2.resize(coarse, self._size, interpolation=cv2.INTER_CUBIC)

    def shaded(self, material: np.ndarray, strength: float) -> np.ndarray:
        """Under uneven light, and with folds."""
        folds = self.clouds(*self.rng.integers((4, 8), (16, 50)))
        light = 1 + strength * (self.clouds(5, 5) + self.rng.random() * folds)
        return cv2.multiply(material, cv2.merge([light] * 3), dtype=cv2.CV_8U)

    def scene(self) -> np.ndarray:
        photo = self._scenery[int(self.rng.integers(len(self._scenery)))]
        turns, side = self.rng.integers((0, 30), (4, 75)).tolist()
        corner = np.rot90(photo, turns)[:side, :side]
        repeats = int(self.rng.integers(1, 4))
        return cv2.resize(np.tile(corner, (repeats, repeats, 1)), self._size)

    def cloth(self) -> np.ndarray:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.12:
            return self.scene()
        colour = self.skin_colour() * rng.uniform(0.7, 1.2) if kind < 0.22 else self.any_colour()
        material = self.plain(colour)
        for _ in range(rng.integers(1, 3) if kind > 0.6 else 0):
            ink = self._pattern() * np.float32(min(rng.uniform(0.2, 1.6), 1))
            material = cv2.blendLinear(self.plain(self.any_colour()), material, ink, 1 - ink)
        return material if rng.random() < 0.3 else self.shaded(material, rng.uniform(0, 0.22))

    def _pattern(self) -> np.ndarray:
        """Blotches, stripes, checks or dots."""
        rng, kind = self.rng, self.rng.integers(4)
        if kind == 0:
            bumps = int(rng.integers(10, 110))
            return (self.clouds(bumps, bumps) > rng.uniform(0, 1.2)).astype(np.float32)
        angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
        along, across = (np.array([np.cos(angle), np.sin(angle)]) / rng.uniform(0.6, 4.5)).tolist()
        x = np.arange(self._size[0], dtype=np.float32)
        y = np.arange(self._size[1], dtype=np.float32)[:, None]
        one, other = np.sin(x * along + y * across), np.sin(y * along - x * across)
        waves = one if kind == 1 else one * other if kind == 2 else one + other - 0.8
        return np.clip((waves - rng.uniform(0, 0.7)) * 5 + 0.5, 0, 1)


def oval(x: float, y: float, wide: float, high: float, squareness: float = 2) -> np.ndarray:
    """The outline with these half sizes: an ellipse at squareness 2, and a rectangle at 20."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.sign(circle) * np.abs(circle) ** (2 / squareness) * (wide, high) + (x, y)


def cover_mouth(canvas: Canvas) -> None:
    """A mask, bandana, scarf, veil, patch or hand."""
    rng, between = canvas.rng, canvas.rng.uniform
    top, wide, bottom = between(0.2, 0.78), between(0.75, 1.2), between(1.5, 2)
    kind = rng.choice(
        ["mask", "cup", "bandana", "scarf", "veil", "patch", "hand"],
        p=[0.3, 0.13, 0.13, 0.16, 0.07, 0.11, 0.1],
    )
    if kind == "hand":
        _draw_hand(canvas)
        return
    edge = top + between(-0.1, 0.3)
    if kind == "cup":
        half = (bottom - top) / 2
        outline = oval(0, top + half, between(0.65, 1.1), half, between(1.8, 3.5))
    elif kind == "patch":
        outline = oval(0, 1, between(0.55, 1.1), between(0.25, 0.6), between(2, 20))
    else:
        if kind == "mask":
            lower = [(wide * between(0.8, 1), 1.2), (wide * between(0.4, 0.9), bottom - 0.15)]
        elif kind == "bandana":
            lower, bottom = [(wide * between(0.7, 1), between(1, 1.4))], between(1.9, 2.8)
        else:
            wide, bottom = between(0.95, 1.7), between(1.6, 3)
            lower = [(wide * between(0.8, 1.3), bottom)]
        right = np.array([(between(0.15, 0.5), (2 * top + edge) / 3), (wide, edge), *lower])
        outline = np.vstack([(0, top), right, (0, bottom), right[::-1] * (-1, 1)])
        outline += rng.normal(0, between(0, 0.05), outline.shape)
    outline += rng.normal(0, (0.07, 0.02))
    outline[:, 1] += outline[:, 0] * rng.normal(0, 0.05)
    shape, cloth = canvas.shape(outline), canvas.cloth()
    if kind == "veil":
        slit = oval(0, 0, between(0.85, 1.1), between(0.25, 0.45), 4)
        shape = canvas.shape(oval(0, 0.5, between(1.15, 1.6), 2.3)) * (1 - canvas.shape(slit))
    if rng.random() < 0.4:
        straps = [[(s * 0.7, y), (s * 1.25, y / 2 - 0.1)] for s in (-1, 1) for y in (edge, 1.3)]
        canvas.paint(canvas.shape(*straps, width=between(0.02, 0.07)), cloth)
    canvas.paint(shape, cloth, between(-1, 1.5))
    if rng.random() < 0.45:
        sag, heights = between(-0.1, 0.2), np.linspace(top + 0.2, 1.5, rng.integers(2, 6))
        pleats = [[(-1, y), (-0.3, y + sag), (0.3, y + sag), (1, y)] for y in heights]
        lines = canvas.shape(*pleats, width=between(0.01, 0.05), closed=False) * shape
        canvas.paint(
            lines * between(0.1, 0.6), canvas.plain(canvas.any_colour() / 2), between(0, 1)
        )
    if rng.random() < 0.15:
        badge = oval(
            between(-0.5, 0.5),
            between(0.9, 1.3),
            between(0.08, 0.25),
            between(0.08, 0.25),
            between(1, 5),
        )
        canvas.paint(canvas.shape(badge) * shape, canvas.cloth())


def _draw_hand(canvas: Canvas) -> None:
    between = canvas.rng.uniform
    angle, width = between(-1.2, 1.2) + np.pi * canvas.rng.integers(2), between(0.24, 0.34)
    along, across = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    along *= -1 if along[1] < -0.3 else 1
    colour = canvas.skin_colour() * between(0.8, 1.15)
    skin, crease = (
        canvas.shaded(canvas.plain(colour), 0.1),
        canvas.plain(colour * between(0.3, 0.7)),
    )
    for finger in (-1.5, -0.5, 0.5, 1.5):
        middle = (0, 1.1) + across * finger * width * 0.9
        line = [middle - along * between(0.45, 0.7), middle + along * 1.8]
        shape = canvas.shape(line, width=width)
        canvas.paint(shape, crease, 2)
        canvas.paint(shape, skin, 1)


def cover_eyes(canvas: Canvas) -> None:
    """Sunglasses, a visor, a blindfold or a bar."""
    rng, between, kind = canvas.rng, canvas.rng.uniform, canvas.rng.random()
    if kind < 0.22:
        outline = oval(
            rng.normal(0, 0.04),
            rng.normal(0, 0.04),
            between(0.8, 1.3),
            between(0.14, 0.42),
            between(2.5, 20),
        )
        is_cloth = rng.random() < 0.5
        canvas.paint(canvas.shape(outline), canvas.cloth() if is_cloth else _lens_material(canvas))
        return
    lenses = _lenses(rng)
    shape = canvas.shape(*lenses)
    if rng.random() < 0.6:  # Real glasses shade the skin around them.
        canvas.paint(shape * between(0.3, 0.9), canvas.plain(np.zeros(3)), between(2, 5))
    if kind < 0.55:  # Tinted glass, through which the eyes may show a little.
        tint = canvas.any_colour() * between(0, 0.3)
        opacity = np.clip(between(0.65, 1) + 0.08 * canvas.clouds(3, 12), 0, 1)
        canvas.paint(shape * opacity, canvas.plain(tint), between(0, 1.5))
    else:
        canvas.paint(shape * min(between(0.8, 1.2), 1), _lens_material(canvas), between(-1, 1))
    _draw_glints(canvas, lenses)
    _draw_frame(canvas, lenses)


def _lens_material(canvas: Canvas) -> np.ndarray:
    rng, kind = canvas.rng, canvas.rng.random()
    if kind < 0.15:
        return cv2.convertScaleAbs(canvas.scene(), alpha=rng.uniform(0.2, 1))
    colour = canvas.any_colour() * (rng.uniform(0, 0.35) if kind < 0.55 else 1)
    return canvas.shaded(canvas.plain(colour), max(rng.uniform(-0.2, 0.4), 0))


def _lenses(rng: np.random.Generator) -> list[np.ndarray]:
    wide, high = rng.uniform(0.27, 0.5), rng.uniform(0.17, 0.42)
    lens = oval(0, 0, wide, high, rng.choice([2, rng.uniform(1.5, 4), rng.uniform(3, 12)]))
    lens[:, 1] += lens[:, 0] * rng.normal(0, 0.12)
    lens[:, 0] *= 1 - lens[:, 1] * rng.uniform(-0.1, 0.7)
    lens += rng.uniform(0.48, 0.57), rng.uniform(-0.03, 0.3 * high)
    shift = rng.normal(0, (0.04, 0.02))
    return [lens + shift, lens * (-1, 1) + shift]


def _draw_glints(canvas: Canvas, lenses: list[np.ndarray]) -> None:
    rng = canvas.rng
    if rng.random() < 0.5:
        glint = oval(0, 0, *rng.uniform(0.02, 0.13, 2)) + rng.normal(0, 0.12, 2)
        shape = canvas.shape(*(glint + lens.mean(axis=0) for lens in lenses))
        canvas.paint(shape * rng.uniform(0.2, 1), canvas.plain(np.full(3, 245)), rng.uniform(0, 2))


def _draw_frame(canvas: Canvas, lenses: list[np.ndarray]) -> None:
    rng = canvas.rng
    arms = [[lens[0], (np.sign(lens[0, 0]) * 1.2, -0.05)] for lens in lenses]
    bridge = np.array([lens[17] for lens in lenses])
    rims = lenses if rng.random() < 0.8 else []
    colour = canvas.any_colour() * rng.choice([0.15, 1])
    frame = canvas.shape(*rims, *arms, bridge, width=rng.uniform(0, 0.08))
    canvas.paint(frame * min(rng.uniform(0.3, 1.5), 1), canvas.plain(colour))


def transplant_eyes(canvas: Canvas, pixels: np.ndarray, points: np.ndarray) -> None:
    """Another face's eyes and whatever it wears on them, so a few real sunglasses go further."""
    band = canvas.shape(oval(0, 0.02, 1.05, 0.45, 4))
    canvas.paint(band, canvas.transplanted(pixels, points), 2.5)


def add_clear_glasses(canvas: Canvas) -> None:
    lenses = _lenses(canvas.rng)
    tint = canvas.shape(*lenses) * canvas.rng.uniform(0, 0.15)
    canvas.paint(tint, canvas.plain(canvas.any_colour()))
    _draw_frame(canvas, lenses)


def add_beard(canvas: Canvas) -> None:
    """Hair that leaves the lips in view."""
    between = canvas.rng.uniform
    jaw = canvas.shape(oval(0, between(0.9, 1.1), between(0.85, 1.05), between(0.75, 1.1), 2.5))
    cheeks = oval(0, 0, between(0.8, 1.05), between(0.72, 0.8), 3)
    shape = jaw * (1 - canvas.shape(cheeks, oval(0, 1.03, 0.45, between(0.13, 0.2))))
    strands = np.clip(between(0.6, 1) + 0.2 * canvas.clouds(120, 50), 0, 1)
    colour = canvas.rng.choice([between(5, 50), between(5, 200)]) * between(
        (1, 0.9, 0.7), (1.2, 1, 1)
    )
    canvas.paint(cv2.GaussianBlur(shape, (0, 0), between(1.5, 3)) * strands, canvas.plain(colour))


def add_clothing(canvas: Canvas) -> None:
    """A hat, a scarf under the chin, or a hood that leaves the face in view."""
    between, kind = canvas.rng.uniform, canvas.rng.integers(3)
    if kind == 0:
        shape = canvas.shape(oval(0, between(-1.35, -1.05), between(1.1, 1.6), 0.75, between(2, 6)))
    elif kind == 1:
        shape = canvas.shape(oval(0, between(2.15, 2.5), between(0.8, 1.7), 0.7, between(2, 6)))
    else:
        opening = canvas.shape(oval(0, 0.45, between(0.92, 1.15), between(1.1, 1.4), 2.4))
        shape = canvas.shape(oval(0, 0.5, between(1.3, 1.8), between(2, 2.6))) * (1 - opening)
    canvas.paint(shape, canvas.cloth(), between(0, 1.5))


def darken_skin(canvas: Canvas) -> None:
    """LFW has few dark faces, and fewer on a light ground. Highlights keep their brightness."""
    between = canvas.rng.uniform
    levels = np.linspace(0, 1, 256)[:, None]
    curve = between(0.25, 0.7) * levels ** between(0.9, 1.6) * between((1, 0.85, 0.75), 1)
    curve += (1 - curve[-1]) * levels**12 * between(0, 0.8)
    darker = cv2.LUT(canvas.pixels, (curve[:, None] * 255).astype(np.uint8))
    canvas.paint(canvas.shape(oval(0, 0.4, 1.25, 1.9, 2.5)), darker, 2.5)


def add_backdrop(canvas: Canvas) -> None:
    """The head and shoulders on a plain ground, as in a studio."""
    between = canvas.rng.uniform
    head = oval(0, 0.1, between(1.1, 1.45), between(1.6, 1.9), 2.3)
    sitter = canvas.shape(head, oval(0, 2, 0.8, 1, 4), oval(0, 3.4, 2.6, 1.1))
    canvas.paint(1 - sitter, canvas.plain(canvas.any_colour()), between(0.5, 1.5))
