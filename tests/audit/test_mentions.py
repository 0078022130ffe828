import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetool.audit.mentions import NameFinder


def marked(finder, text, is_near=True):
    """What is sure in [brackets], and what is only offered in (parentheses)."""
    for start, end, is_sure in reversed(finder.find(text, is_near)):
        opening, closing = "[]" if is_sure else "()"
        text = f"{text[:start]}{opening}{text[start:end]}{closing}{text[end:]}"
    return text


def plain(text):
    return text.translate(dict.fromkeys(map(ord, "[]()")))


@pytest.mark.parametrize(
    "expected",
    [
        "(Brown) eyes. (Mark) 3 is a scar, (142) px from the chin",
        "Eyes are (brown). (Mark) 3 is a (brown mark)",
        "Ask [Mark Brown], [MARK BROWN] or [mark\nbrown]'s mother",
        "[BROWN, MARK] and [Brown Mark]",
        "[Mark A. Brown]",
        "/cases/[mark_brown]_cctv.jpg, [BROWN-MARK].png, [MarkBrown]2.jpg, cctv[MarkBrown]Front",
        "[Márk Bröwn]",
        "Remark Browning, markbrowning",
        "Subject [142], ID: [142], ID[142], subject[142], cctv_id_[142], /photos/[142].jpg",
        "room (142), (142) High Street, scar is (142) wide, valid142",
        "the subject, (142) cm tall, is not subject (142)-2",
        "Please (mark a brown) mole. (Mark brown) spot on cheek. Do (mark brown) spots",
        "spoke to [mark brown] today",
        "Eyes: (Brown, Mark) 3 is a scar. Hair: (Brown, Mark) on cheek",
        "Name: [Brown, Mark] 12/03/1980",
        "(Mark Brown)-Smith, Jean-(Mark Brown), Smith-(Brown, Mark) and (Mark Brown) Jr",
        "at (142), frame (142), IMG_(142).jpg, 142.5, 3.142, 1420, 9:142",
    ],
)
@pytest.mark.parametrize("name", ["Mark Brown", "BROWN, MARK"])
def test_whole_names_and_ids_are_sure_and_parts_are_only_offered(name, expected):
    assert marked(NameFinder("142", [name]), plain(expected)) == expected


@pytest.mark.parametrize(
    ("subject", "name", "expected"),
    [
        ("D-016", "", "[D-016], [d016], [D_016].jpg, XD-016, D-0160, 3d016f"),
        ("3", "", "mark (3) of subject [3]"),
        ("1", "Jürgen Strauß", "[JURGEN STRAUSS], [Ju\u0308rgen Strauß]"),
        ("1", "Ann Marie Lee-Smith", "[Ann Smith], [LEE-SMITH, Ann Marie]"),
        ("1", "李小龙", "嫌疑人是[李小龙]本人"),
        ("1", "Иван Петров", "[ПЕТРОВ Иван]"),
        ("1", "Łukasz Sørensen", "[Lukasz Sorensen], [LUKASZ SOERENSEN], [Łukasz Sørensen]"),
        ("1", "Jörg Müller", "[Joerg Mueller], [jorg_muller].jpg"),
        ("1", "Ludwig van Dam", "[Ludwig van Dam] and [van_dam_ludwig].png"),
        ("1", "Unknown", "(Unknown) male"),
        ("D-001", "", "[D-001]_2.jpg, (D-001)-2"),
        ("mark", "", "(Mark) 3 of subject [mark], [mark].jpg"),
        ("Ann_Lee", "", "[Ann Lee], [ann_lee]_0001.jpg"),
        ("1", "Rose", "[Rose] has a (rose) tattoo"),
    ],
)
def test_other_names_and_ids(subject, name, expected):
    finder = NameFinder(subject, [name])
    assert marked(finder, plain(expected)) == expected
    assert finder.may_be_in_json(json.dumps({"note": plain(expected)}))


def test_a_record_that_never_held_them_has_only_whole_names_and_labelled_ids():
    expected = "Mark 142 is brown, says [Mark Brown], subject [142]"
    assert marked(NameFinder("142", ["Mark Brown"]), plain(expected), is_near=False) == expected


def test_a_doubtful_name_is_never_sure():
    finder = NameFinder("142", ["Mark Brown"], doubtful=["Ann Lee"])
    assert marked(finder, "Ann Lee, Mark Brown, ID 142") == "(Ann Lee), [Mark Brown], ID [142]"


@given(st.text(max_size=12), st.text(max_size=12), st.text(max_size=30))
def test_mentions_never_overlap_and_the_quick_test_misses_none(subject, name, around):
    finder, text = NameFinder(subject, [name]), f"{around} {name}, subject {subject} {around}"
    edges = [edge for it in finder.find(text) for edge in it[:2]]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    if finder.find(text, is_near=False):
        assert finder.may_be_in_json(json.dumps([text]))


def test_no_pattern_is_made_for_someone_whose_words_are_not_in_the_text(monkeypatch):
    finder = NameFinder("B-142", ["Mark Brown"])
    monkeypatch.setattr("facetool.audit.mentions._spelled", None)
    assert finder.find("The ears of B-7 agree") == []
