from facetool import Tags


def movements(window):
    return {it.photo.subject: it.movement for it in window.search.grid.cards.cards}


def test_movement_is_shown_on_request_and_on_the_record(searched, click, photos):
    session, workspace = searched.session, searched.session.workspace
    assert not searched.search.movement.isVisible()  # The balanced matcher moves nobody.
    session.set_query(Tags("male"), "auto")
    searched.settle()
    assert set(movements(searched).values()) == {None}
    assert not workspace.search_history(photos["probe"])[-1].all_ranks_viewed
    click(searched.search.movement)
    searched.settle()
    assert workspace.search_history(photos["probe"])[-1].all_ranks_viewed
    balanced = workspace.search(photos["probe"], matcher="4sf", top=1000).candidates
    before = {it.subject: it.rank for it in balanced}
    expected = {it.subject: before[it.subject] - it.rank for it in session.result.candidates}
    assert movements(searched) == expected and any(expected.values())
    session.set_query(Tags("female"), "auto")
    searched.settle()
    assert set(movements(searched).values()) == {None}


def test_movement_asked_for_in_advance_never_reaches_a_blind_case(window, photos):
    session = window.session
    session.open_probe(photos["probe"], Tags("male"))
    session.show_movement()
    window.settle()
    assert movements(window) and None not in movements(window).values()
    session.workspace.cases.create("C-1", blind=True)
    session.open_case("C-1")
    window.settle()
    session.open_probe(photos["probe"], Tags("male"))
    session.show_movement()
    window.settle()
    assert (
        session.is_blind_search_done and session.movement.changes is None and not movements(window)
    )
    assert not session.workspace.search_history(photos["probe"])[-1].all_ranks_viewed
