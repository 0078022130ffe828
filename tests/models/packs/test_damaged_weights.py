import random

import pytest

from facetool.errors import FileError
from facetool.job import Job
from facetool.models.packs.store import ModelPacks

NAME = "dlib_face_recognition_resnet_model_v1.dat"


@pytest.mark.parametrize("seed", range(6))
def test_dlibs_weights_are_never_read_once_damaged(dlib_folder, tmp_path, seed, pack_log):
    """The reader trusts the sizes that the file states, so the hash must come first."""
    data, chance = bytearray((dlib_folder / NAME).read_bytes()), random.Random(seed)
    place = data.index(b"con_4", chance.randrange(len(data) // 2)) + chance.randrange(5, 16)
    data[place:] = [data[:0], bytes([data[place] ^ 0x80]) + data[place + 1 :]][seed % 2]
    (tmp_path / NAME).write_bytes(data)
    packs = ModelPacks(tmp_path / "packs")
    with pytest.raises(FileError, match=f"{NAME}: .*not the published"):
        packs.add(tmp_path / NAME, pack_log, Job())
    assert packs.installed() == []
