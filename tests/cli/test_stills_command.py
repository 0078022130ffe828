import pytest

from tests.groups.media import PEOPLE, write_photos


@pytest.fixture
def run(cli, enrolled):
    return lambda *arguments: cli("--workspace", enrolled.folder, *arguments)


@pytest.fixture
def search(tmp_path):
    one, other = sorted(write_photos(tmp_path / "stills", "a1", "a2").iterdir())
    return "search", one, "--with", other, "--with", one


def test_each_photo_is_listed_with_its_share(run, search, photos):
    found = run(*search, "--json").json
    assert [it["path"] for it in found["photos"]] == [str(search[1]), str(search[3])]
    assert [it["share"] for it in found["photos"]] == pytest.approx([0.5, 0.5], abs=0.05)
    assert found["candidates"][0]["subject"] == PEOPLE["a"]
    assert "Share of the score" in run(*search).out
    refused = run(*search, "--with", photos["pair"])
    assert refused.code == 1 and "pair.png" in refused.err
    assert run(*search, "--with", photos["pair"], "--face", "largest").code == 0


def test_a_blind_case_lists_the_photos_and_no_name(run, search):
    run("case", "new", "C-1", "--blind")
    printed = run(*search, "--case", "C-1").out
    assert "a2.jpg" in printed and PEOPLE["a"] not in printed
    again = run("case", "again", "C-1", "--json").json
    assert [it["path"] for it in again["searches"][1]["photos"]] == ["a1.jpg", "a2.jpg"]
