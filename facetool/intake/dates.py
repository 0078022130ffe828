"""A person's age in a photo, from dates in any spelling that leaves no doubt about it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from dateutil import parser
from dateutil.relativedelta import relativedelta

from facetool.errors import FacetoolError

_NUMERIC = re.compile(r"(\d{1,2})[-/. ](\d{1,2})[-/. ]\d{2}")
# A part that the text leaves out is filled from each of these, to see whether it matters.
_FILLERS = (datetime(1900, 1, 1), datetime(2000, 12, 28))


def possible_day_orders(dates: Iterable[str]) -> set[bool]:
    """Whether a table writes the day first. A date such as 25/03/1990 settles it for the rest."""
    orders = set()
    for match in filter(None, map(_NUMERIC.match, dates)):
        if max(int(match[1]), int(match[2])) > 12:
            orders.add(int(match[1]) > 12)
    return orders or {True, False}


def age_between(birth: str, photo: str, day_orders: set[bool]) -> int:
    ages = {
        _years(born, taken, birth)
        for day_first in day_orders
        for born in _readings(birth, day_first)
        for taken in _readings(photo, day_first)
    }
    if len(ages) > 1:
        raise FacetoolError(
            f"the age is {min(ages)} or {max(ages)}, depending on how '{birth}' and '{photo}' "
            "are read. Write the dates as YYYY-MM-DD"
        )
    if min(ages) < 0:
        raise FacetoolError(f"the photo date '{photo}' is before the birth date '{birth}'")
    return ages.pop()


def _readings(text: str, day_first: bool) -> set[datetime]:
    day_first = day_first and bool(_NUMERIC.match(text))
    with suppress(ValueError, OverflowError):
        return {parser.parse(text, default=f, dayfirst=day_first, ignoretz=True) for f in _FILLERS}
    raise FacetoolError(f"'{text}' is not a date. Write it as YYYY-MM-DD")


def _years(born: datetime, taken: datetime, birth: str) -> int:
    if born > taken and str(born.year) not in birth:
        born -= relativedelta(years=100)  # A two-digit year was put in the wrong century.
    return relativedelta(taken.date(), born.date()).years if born <= taken else -1
