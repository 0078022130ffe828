import pytest

from tests.faces import FACES
from tests.groups.media import PEOPLE, write_video


@pytest.mark.parametrize("is_before", [True, False])
@pytest.mark.parametrize("case", [None, "Other"])
def test_grouping_a_frames_video_beside_an_enrolled_photo_unblinds_it(
    first, tmp_path, case, is_before
):
    pytest.importorskip("av")
    video = write_video(tmp_path / "clip.mp4", "a")
    first.cases.create("Other")
    first.cases.create("Blind", blind=True)
    collection = first.groups.add("Blind", video).collection

    def group_elsewhere():
        files = video, FACES / f"gallery/{PEOPLE['a']}.jpg"
        first.groups.add(case, *files) if case else first.groups.cluster(*files)

    steps = [group_elsewhere, lambda: first.groups.use_as_probe("Blind", collection.ids[0])]
    for step in steps if is_before else reversed(steps):
        step()
    (probe,) = first.cases.get("Blind").probes
    assert [entry.event.cause for entry in probe.unblindings] == ["grouping"]
