def test_records_are_corrected_merged_and_parted(cli, workspace, manifest_of):
    rows = [{"path": f"train/T-00{n}_{k}.jpg", "subject": f"S{n}"} for n in (1, 2) for k in (1, 2)]
    workspace.enroll(manifest_of(rows))

    def gallery(*words):
        return cli("gallery", *words, "--workspace", workspace.folder, "--json")

    shown = gallery("correct", "S1", "--name", "Ann", "--add-alias", "Bo", "--tag", "unit=7").json
    assert (shown["name"], shown["aliases"], shown["tags"]["other"]) == (
        "Ann",
        ["Bo"],
        {"unit": "7"},
    )
    photo = gallery("correct-photo", "S1", 2, "--eyes", "122,190,196,192").json["photos"][1]
    assert photo["face"]["points"][:2] == [[122, 190], [196, 192]]
    assert len(gallery("merge", "S1", "S2").json["photos"]) == 4
    assert gallery("show", "S2").json["subject"] == "S1"
    assert len(gallery("undo-merge", "S2").json["restored"]["photos"]) == 2
    assert len(gallery("move-photo", "S2", 1, "--to", "S1").json["photos"]) == 3
    assert len(gallery("remove-photo", "S1", 1, "--yes").json["corrections"]) == 6
    assert (gallery("correct", "S1").code, gallery("remove-photo", "S1", 9).code) == (2, 1)
