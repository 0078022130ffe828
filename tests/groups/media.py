"""Files whose right grouping is known: a person's photos are retouched copies of one face."""

import numpy as np
from PIL import Image, ImageEnhance

from tests.faces import FACES
from tests.intake import videos

PEOPLE = {"a": "D-016", "b": "D-002", "c": "D-005", "d": "D-090"}


def portrait(person, copy=0):
    image = Image.open(FACES / f"gallery/{PEOPLE[person]}.jpg").rotate(copy - 2, Image.BICUBIC)
    return np.asarray(ImageEnhance.Brightness(image).enhance(1 - copy / 40))


def write_photos(folder, *names):
    """`a1` is copy 1 of person a, and `ab4` shows a beside b."""
    folder.mkdir(exist_ok=True)
    for name in names:
        pixels = np.hstack([portrait(person, int(name[-1])) for person in name[:-1]])
        Image.fromarray(pixels).save(folder / f"{name}.jpg", quality=92)
    return folder


def write_squeezed(folder, *names):
    """The paths of such photos at half their width."""
    paths = [write_photos(folder, name) / f"{name}.jpg" for name in names]
    for path in paths:
        image = Image.open(path)
        image.resize((image.width // 2, image.height), Image.LANCZOS).save(path, quality=95)
    return paths


def write_video(path, people):
    """With the people side by side."""
    pixels = np.hstack([portrait(person, 3) for person in people])
    return videos.write_video(path, [np.roll(pixels, shift, axis=1) for shift in range(12)])


def start_collection(workspace, folder, name="C-1", blind=False):
    """Groups 1, 2 and 3 are a, b and c, and d is ungrouped."""
    write_photos(folder, "a1", "a2", "a3", "ab4", "b1", "b2", "c1", "c2", "d1")
    workspace.cases.create(name, blind=blind)
    return workspace.groups.add(name, folder).collection


def names(collection, faces):
    return sorted(collection.face(face).file.path.stem for face in faces)


def layout(collection):
    """The files in each group, and under 0 the ungrouped."""
    groups = {group.number: names(collection, group.faces) for group in collection.groups}
    return groups | {0: names(collection, collection.ungrouped)}


def face_in(collection, stem):
    return next(
        face for face in collection.ids.tolist() if collection.face(face).file.path.stem == stem
    )


START = {1: ["a1", "a2", "a3", "ab4"], 2: ["ab4", "b1", "b2"], 3: ["c1", "c2"], 0: ["d1"]}


def write_passers_by(path):
    """Four seconds in which a walks for the first three, and b for the last two."""
    a, b = videos.portrait(16), videos.portrait(2)
    frames = [
        videos.scene(*[(a, 2 * n)] * (n < 24), *[(b, 320 - n)] * (n >= 16)) for n in range(32)
    ]
    return videos.write_video(path, frames)
