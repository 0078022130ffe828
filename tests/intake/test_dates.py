import re
from datetime import date

import pytest
from dateutil.relativedelta import relativedelta
from hypothesis import given, settings
from hypothesis import strategies as st

from facetool import FacetoolError
from facetool.intake.dates import (
    EITHER_ORDER,
    AmbiguousDateError,
    age_between,
    possible_day_orders,
)

SPELLINGS = {
    "%Y-%m-%d": None,
    "%Y/%m/%d 00:00": None,
    "%Y:%m:%d 09:30:00": None,
    "%Y-%m-%dT23:59:59+09:00": None,
    "%Y%m%d": None,
    "%Y. %m. %d.": None,
    "%Y년 %m월 %d일": None,
    "%d %B %Y": None,
    "%b %d, %Y": None,
    "%d-%b-%y": None,
    "%d%b%Y": None,
    "%d/%m/%Y": True,
    "%d.%m.%y": True,
    "%m/%d/%Y 9:05 AM": False,
    "%m-%d-%y": False,
}


@settings(max_examples=400)
@given(
    st.dates(date(1932, 1, 1), date(2000, 1, 1)).filter(lambda it: (it.month, it.day) != (2, 29)),
    st.dates(date(2000, 1, 1), date(2024, 1, 1)),
    st.sampled_from(sorted(SPELLINGS)),
)
def test_a_spelling_gives_the_right_age_or_is_reported(born, taken, spelling):
    # Windows' strftime takes only letters of the computer's code page.
    texts = [re.sub("%.", lambda code, on=it: f"{on:{code[0]}}", spelling) for it in (born, taken)]
    day_first = SPELLINGS[spelling]
    age = relativedelta(taken, born).years
    assert age_between(*texts, frozenset({bool(day_first)})) == age
    try:
        assert age_between(*texts, possible_day_orders(texts)) == age
    except AmbiguousDateError:
        assert day_first is not None
        assert max(born.day, taken.day) <= 12


@pytest.mark.parametrize(
    ("birth", "cause"),
    [
        ("01/12/1990", "29 or 30"),
        ("01121990", "29 or 30"),
        ("1990", "29 or 30"),
        ("June 1990", "29 or 30"),
        ("010290", "not a date"),
        ("12", "not a date"),
        ("4 March", "not a date"),
        ("1990-02-30", "not a date"),
        ("1990-13-01", "not a date"),
        ("33000", "day number"),
        ("2021-01-01", "before the birth date"),
    ],
)
def test_a_doubtful_date_is_never_guessed(birth, cause):
    with pytest.raises(FacetoolError, match=cause):
        age_between(birth, "2020-06-15", EITHER_ORDER)


def test_a_date_that_contradicts_the_chosen_order_is_refused():
    with pytest.raises(FacetoolError, match="not a date with the month first"):
        age_between("25/03/1990", "2020-06-15", frozenset({False}))


def test_only_a_real_date_with_its_year_last_settles_the_order():
    assert possible_day_orders(["90-03-04", "1990-03-25", "31/31/1990", "25"]) == EITHER_ORDER


PIECES = st.sampled_from([*"0123-/.:, T+²٣", "12", "29", "00", "1990", "9999", "Feb", "may", "pm"])


@settings(max_examples=500)
@given(*[st.lists(PIECES, max_size=9).map("".join) | st.just("2000-02-29")] * 2)
def test_any_text_gives_an_age_or_a_refusal(birth, photo):
    try:
        assert age_between(birth, photo, possible_day_orders([birth, photo])) >= 0
    except FacetoolError as error:
        assert birth in str(error) or photo in str(error)
