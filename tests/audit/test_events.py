"""What events' fields declare, and what happens to a field that declares nothing."""

import json
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing

import pytest

from facetool import FacetoolError, Mark, Opinion, Tags
from facetool.audit.entry import Entry, StoredEntry, entries_of
from facetool.audit.events import base
from facetool.audit.events.base import CaseEvent, Event, Fact, Handling, handling_of
from facetool.audit.events.cases import CaseSearched, MaskedListing, MaskedSearch, ProbeEvent
from facetool.audit.events.photos import GAP, FileRecord, Gap, OrGap
from facetool.audit.mentions import NameFinder
from facetool.audit.reading import WORDS
from facetool.audit.redaction import Person, blanked_entries, erased
from tests.formats.kept_files import KEPT

PHOTO = "a" * 64
PERSON = Person("D-016", ["Jane Doe"], {PHOTO}, is_enrolled=True)
ALL_EVENTS = [kind for kinds in base._TYPES.values() for kind in kinds]


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    """Events that a test defines are forgotten after it."""
    monkeypatch.setattr(base, "_TYPES", base._TYPES.copy())


def without_person(event):
    entries = erased([Entry(event, "examiner", "account")], PERSON)
    return blanked_entries(entries, NameFinder(PERSON.subject, PERSON.names).sure_spans)[0].event


def test_a_new_event_is_hidden_from_a_blind_examiner_until_its_fields_say_otherwise(
    first, start_case, decide_all, tmp_path
):
    class Hinted(ProbeEvent, action="hint"):
        likeliest: str

    class Counted(ProbeEvent, action="count"):
        looks: Fact[int]

    found = start_case(first, blind=True)
    for event in (
        Hinted(probe_id=found.probe.id, likeliest="the one with the scar"),
        Counted(probe_id=found.probe.id, looks=3),
    ):
        first.audit.record(event, found.case.id)

    def seen():
        return {entry.action for entry in first.cases.get("C-1").entries} & {"hint", "count"}

    assert seen() == {"count"}  # Not even its author sees the other.
    assert "scar" not in str(first.audit.database.rows("SELECT * FROM audit"))
    first.cases.note_features("C-1", 1, "Broad smile")
    with zipfile.ZipFile(
        first.exports.archive("C-1", tmp_path / "r.ftcase", for_review=True)
    ) as it:
        assert b"scar" not in it.read("case.json")
    decide_all(first)
    assert seen() == {"hint", "count"}


def test_a_field_added_to_a_search_is_masked(first, start_case):
    class Extended(CaseSearched):
        second_best: str

    (search,) = entries_of(start_case(first).case.entries, CaseSearched)
    masked = Extended(**vars(search.event), second_best="D-099").for_blind_examiner()
    assert "D-099" not in json.dumps(masked.to_stored())
    assert all(Handling.SHOWN in it for it in handling_of(MaskedSearch).values())
    assert set(MaskedListing.model_fields) == {"key", "photos", "expunged"}


def test_undeclared_fields_are_erased_with_their_person_and_cleaned_of_others():
    class Measured(Event):
        photo: OrGap[FileRecord]
        remark: str
        height: float | None = None
        marks: tuple[str, ...] = ()
        tries: Fact[int]

    def measured(sha256):
        photo = FileRecord(path="somebody.jpg", sha256=sha256)
        return Measured(photo=photo, remark="Like Jane Doe", height=1.7, marks=("scar",), tries=2)

    gone = Measured(photo=Gap(expunged=True), remark=GAP, tries=2)
    assert without_person(measured(PHOTO)) == gone
    other = measured("b" * 64)
    assert without_person(other) == other.model_copy(update={"remark": f"Like {GAP}"})


def test_an_expunge_stops_rather_than_keep_what_it_cannot_erase():
    class Careless(Event):
        photo: OrGap[FileRecord]
        height: float

    with pytest.raises(ValueError, match="height"):
        without_person(Careless(photo=FileRecord(sha256=PHOTO), height=1.7))


def test_an_expunge_rewrites_only_the_entries_that_change(first, start_case, decide_all):
    start_case(first)
    decide_all(first)
    first.cases.add_note("C-1", "Nothing of anyone")
    first.exports.candidate_lists("C-1", first.folder.parent / "lists.csv")
    first.cases.set_closed("C-1", True)
    last = first.cases.get("C-1").probes[0].candidates[-1]
    first.expunge(last.subject)
    (facts,) = (it.facts for it in first.read_log(10) if it.action == "expunge")
    changed = [it for it in first.cases.get("C-1").entries if it.uid in facts["redacted"]]
    assert [it.action for it in changed] == ["search", "decide"]
    assert changed[1].event.opinion == Opinion(-1, note=GAP)


@pytest.mark.parametrize("kind", ALL_EVENTS, ids=lambda kind: kind.__name__)
def test_each_event_is_found_again_by_what_is_stored(kind):
    details = {kind.marker: True} if kind.marker else {}
    assert base.event_type(kind.action, issubclass(kind, CaseEvent), details) is kind


def test_each_action_has_its_words():
    assert set(WORDS) == {kind.action for kind in ALL_EVENTS}


def released_entries(folder):
    shutil.unpack_archive(KEPT / "workspace-2.zip", folder)
    query = """SELECT action, examiner, account, case_id, uid, at, facts, coalesce(details, '{}')
               FROM audit LEFT JOIN audit_details USING (number)"""
    with closing(sqlite3.connect(folder / "workspace.db")) as database:
        for *who, facts, details in database.execute(query).fetchall():
            yield StoredEntry(*who, json.loads(facts), json.loads(details))
    with zipfile.ZipFile(KEPT / "case-1.ftcase") as archive:
        yield from (StoredEntry(**it) for it in json.loads(archive.read("case.json"))["entries"])


def values(part, path=()):
    """Every value in some JSON that is not empty, with the way to it."""
    if isinstance(part, dict | list):
        for key, item in part.items() if isinstance(part, dict) else enumerate(part):
            yield from values(item, (*path, key))
    elif part:
        yield path, part


def test_the_released_entries_lose_no_value_in_being_typed(tmp_path):
    entries = list(released_entries(tmp_path))
    assert len({entry.action for entry in entries}) > 12
    for stored in entries:
        again = json.loads(json.dumps(vars(StoredEntry.of(stored.parsed()))))
        lost = set(values(vars(stored))) - set(values(again))
        # The first is among the facts too, and the second is its field's default.
        assert lost <= {
            (("details", "matcher_version"), stored.facts.get("matcher_version")),
            (("details", "pooled_faces"), 1),
        }


def test_a_damaged_entry_is_a_refusal_that_names_it(first, start_case):
    start_case(first)
    first.audit.database.rows("UPDATE audit_details SET details = replace(details, 'rank', 'ran')")
    with pytest.raises(
        FacetoolError, match=r"entry \d+ of the audit log has had its details altered"
    ):
        first.cases.get("C-1")


@pytest.mark.skipif(sys.platform != "linux", reason="only there may a name be any bytes")
def test_a_name_that_is_not_text_is_kept(first, photos, tmp_path):
    odd = shutil.copy(photos["probe"], tmp_path / "caf\udce9.jpg")
    first.cases.create("C-1")
    found = first.cases.search("C-1", odd, Tags("male"))
    assert first.cases.get("C-1").probes[0].file_name == odd.name
    assert found.to_dict()["probe"]["path"] == str(odd)


@pytest.mark.parametrize("photo", [0, None])
def test_a_mark_on_something_that_is_no_hash_does_not_lock_the_case(first, start_case, photo):
    key = start_case(first).probe.candidates[0].key
    first.cases.save_draft("C-1", key, Opinion(1, marks=(Mark((1, 2), (3, 4), photo),)))
    assert first.cases.commit("C-1") == 1
    (mark,) = first.cases.get("C-1").candidate(key)[1].decisions[0].opinion.marks
    assert mark == Mark((1, 2), (3, 4), str(photo))
