import pytest

from facetool import Tags
from tests.faces import FACES
from tests.intake.transactions import face, transaction


@pytest.fixture
def booking(tmp_path, photos):
    """Two people, to tell the images apart: D-002 marked as a profile, then D-016 as frontal."""
    profile = face((FACES / "gallery/D-002.jpg").read_bytes(), POS="L")
    frontal = face(photos["probe"].read_bytes(), POS="F")
    (path := tmp_path / "booking.eft").write_bytes(transaction(profile, frontal))
    return path


def test_a_transaction_is_a_probe_with_its_records_tags(cli, enrolled, booking):
    def search(*options):
        return cli("search", booking, *options, "--workspace", enrolled.folder, "--json")

    done = search()
    assert "Face image 1 of 2" in done.err
    assert done.json["candidates"][0]["subject"] == "D-016"
    assert (done.json["matcher"], Tags(**done.json["tags"])) == ("4sf/female", Tags("F", "B", 29))
    done = search("--image", 2, "--gender", "unknown", "--age", 40)
    assert done.json["candidates"][0]["subject"] == "D-002"
    assert (done.json["matcher"], Tags(**done.json["tags"])) == ("4sf", Tags(None, "B", 40))
    done = search("--image", 3)
    assert (done.code, "booking.eft: there is no face image 3" in done.err) == (1, True)


def test_the_api_takes_the_records_tags_unless_it_is_given_others(enrolled, booking, photos):
    assert enrolled.search(booking).tags == Tags("F", "B", 29)
    assert enrolled.search(booking, Tags()).tags == Tags()
    assert enrolled.verify(booking, photos["probe"]).matcher.name == "4sf/female"


def test_options_settle_a_manifests_dates_and_columns(cli, workspace, tmp_path):
    manifest = tmp_path / "list.csv"
    row = f"{FACES / 'gallery/D-001.jpg'},007,01/12/1990,2020-06-15"
    manifest.write_text(f"Photo,Nr,DOB,Taken\n{row}\n", "utf-8")
    enroll = ("enroll", manifest, "--workspace", workspace.folder, "--column", "nr=subject")
    refused = cli(*enroll)
    assert (refused.code, "(--dates)" in refused.err) == (1, True)
    assert cli(*enroll, "--dates", "day-first").code == 0
    assert workspace.gallery.photos_of("007")[0].tags.age == 29


def test_options_settle_a_score_tables_columns(cli, workspace, tmp_path):
    rows = "".join(f"{n % 2},{n % 2 + n / 100}\n" for n in range(40))
    (table := tmp_path / "vendor.csv").write_text(f"Truth,Wert\n{rows}", "utf-8")
    study = ("evaluate", "--scores", table, "--out", tmp_path / "out", "--far", 0.1, "--json")
    columns = ("--column", "Truth=genuine", "--column", "Wert=similarity")
    done = cli(*study, *columns, "--workspace", workspace.folder)
    assert (done.code, done.json["overall"][0]["tar"]) == (0, 1)
