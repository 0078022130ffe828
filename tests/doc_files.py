"""The files that the manual's examples name, made from the demo's faces."""

import csv
import random
import shutil

import openpyxl
from PIL import Image

from tests.faces import FACES
from tests.groups.media import PEOPLE, write_video
from tests.intake.videos import portrait, scene
from tools.small_model import write_model


def write_example_files(folder):
    shutil.copy(FACES / "probes/D-016.jpg", folder / "still.jpg")
    for name in ("probe", "live"):
        shutil.copy(FACES / "probes/D-002.jpg", folder / f"{name}.jpg")
    shutil.copy(FACES / "gallery/D-002.jpg", folder / "passport.jpg")
    _write_table(folder / "pairs.csv", [{"photo": "live.jpg", "document": "passport.jpg"}])

    training = _demo_table("train")
    _write_table(folder / "mugshots.csv", training[:12:3])
    _write_table(folder / "all.csv", training[:168])
    _write_table(folder / "test.csv", _demo_table("gallery")[:15] + _demo_table("probes")[:15])
    noise = random.Random(0)
    scores = [{"score": noise.gauss(n % 2 * 3), "genuine": n % 2} for n in range(2000)]
    _write_table(folder / "vendor.csv", scores)

    book = openpyxl.Workbook()
    march = book.create_sheet("March")
    march.append(["Photo", "Booking no", "DOB", "Booking date", "Notes"])
    march.append([str(training[0]["path"]), "B-1", "04/03/1990", "05/03/2020", "Scar"])
    book.save(folder / "bookings.xlsx")

    (folder / "seized").mkdir()
    for row in training[:45]:
        shutil.copy(row["path"], folder / "seized")
    (folder / "couples").mkdir()
    for number in range(1, 10):
        couple = scene((portrait(number + 20), 20), (portrait(number + 40), 260))
        Image.fromarray(couple).save(folder / f"couples/couple-{number}.jpg")
    write_video(folder / "clip.mp4", list(PEOPLE)[:2])
    write_model(folder / "model", "mine")


def _demo_table(name):
    with (FACES / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [row | {"path": FACES / row["path"]} for row in csv.DictReader(file)]


def _write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
