"""Input past each stated limit is refused by a process with little memory and processor time."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import pytest
from PIL import Image

from facetool.files import MAX_FILE_BYTES
from facetool.intake.nist_file import MAX_TRANSACTION_BYTES
from facetool.intake.table import MAX_TABLE_BYTES
from tests.intake.transactions import face, transaction

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

# The caps are on top of what the imports took: 100 MB, and four seconds for all the files.
CAPPED_READER = """
import json, pathlib, resource, sys, time
import facetool.intake.workbook
from facetool.errors import FileError
from facetool.intake.manifest import read_manifest
from facetool.extraction.probe import read_original

pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 100_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 4,) * 2)
reasons = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        (read_manifest if path.suffix in (".csv", ".xlsx") else read_original)(path)
    except FileError as error:
        reasons[path.name] = error.reason
print(json.dumps(reasons))
"""
LIMITS = {
    "huge.jpg": "200 MB",
    "vast.png": "150 megapixels",
    "vast.eft": "150 megapixels",
    "huge.eft": "500 MB",
    "many.eft": "1,000 records",
    "wordy.eft": "2 MB of text",
    "huge.csv": "1000 MB",
    "one-line.csv": "100,000 characters",
    "wide.csv": "1,000 columns",
    "bomb.xlsx": "600 MB",
    "far-cell.xlsx": "20 million cells",
    "repeated-text.xlsx": "600 MB",
}


def write_sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def vast_png(path):
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 13_000, 13_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def write_workbooks(folder):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = "path"
    book.save(folder / "far-cell.xlsx")
    with zipfile.ZipFile(folder / "repeated-text.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 10**6}</t></si></sst>")
        rows = '<row><c t="s"><v>0</v></c></row>' * 5000
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{rows}</sheetData>")
    with (
        zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(61):
            sheet.write(b" " * 10**7)


def test_input_past_a_limit_is_refused_in_little_memory_and_time(tmp_path):
    write_sparse(tmp_path / "huge.jpg", MAX_FILE_BYTES + 1)
    write_sparse(tmp_path / "huge.eft", MAX_TRANSACTION_BYTES + 1)
    write_sparse(tmp_path / "huge.csv", MAX_TABLE_BYTES + 1)
    write_sparse(tmp_path / "one-line.csv", 200_000_000)
    (tmp_path / "vast.png").write_bytes(vast := vast_png(tmp_path / "vast.png"))
    (tmp_path / "vast.eft").write_bytes(transaction(face(vast)))
    (tmp_path / "many.eft").write_bytes(transaction(*[face(b"x")] * 1000))
    (tmp_path / "wordy.eft").write_bytes(transaction(face(b"x"), people=[{18: "\x1e" * 10**7}]))
    (tmp_path / "wide.csv").write_text("path,subject" + ",x" * 40_000)
    write_workbooks(tmp_path)
    command = [sys.executable, "-c", CAPPED_READER, str(tmp_path)]
    reasons = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert {name: limit for name, limit in LIMITS.items() if limit in reasons[name]} == LIMITS
