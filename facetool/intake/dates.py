"""A person's age in a photo, from dates in any spelling that leaves no doubt about it."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from facetool.errors import FacetoolError

EITHER_ORDER = frozenset({True, False})
"""A set of day orders holds True if the day may come first, and False if the month may."""

_TIME = r"(?:[T ,]+\d{1,2}:\d{2}.*)?"
_SEPARATED = re.compile(r"(\d{1,4})(?:[-/:]|\.? ?)(?<=\D)(\d{1,2})[-/:. ] ?(\d{1,4})\.?" + _TIME)
_COMPACT = re.compile(r"(\d{8})(?:T?\d{4,6}Z?)?")
# Korean, Japanese and Chinese dates put a word after the year, the month and the day.
_DATE_WORDS = str.maketrans("년월일年月日", "......")
_LONGEST_DATE = 60
# A part that the text leaves out is filled from each of these, to see whether it matters.
_FILLERS = (datetime(1904, 1, 1), datetime(2000, 12, 31))


class AmbiguousDateError(FacetoolError):
    """The age depends on how a date is read."""


def possible_day_orders(dates: Iterable[str]) -> frozenset[bool]:
    """Return the day orders that a table's dates allow. 25/03/1990 settles it for the rest."""
    orders = set()
    for text in dates:
        if (parts := _parts(text)) and len(parts[0]) <= 2:
            fits = [order for order in (True, False) if _numeric_dates(parts, order)]
            if len(fits) == 1 and int(parts[0]) <= 31:
                orders.add(fits[0])
    return frozenset(orders) or EITHER_ORDER


def age_between(birth: str, photo: str, day_orders: frozenset[bool]) -> int:
    """Return the age in whole years, or refuse dates that are unreadable or leave it in doubt."""
    photo_dates = [_in_century(it, date.today()) for it in _readings(photo, day_orders)]
    ages = {
        _years(_in_century(born, taken), taken)
        for born in _readings(birth, day_orders)
        for taken in photo_dates
    }
    if max(ages) < 0:
        raise FacetoolError(f"the photo date '{photo}' is before the birth date '{birth}'")
    if len(ages) > 1:
        raise AmbiguousDateError(
            f"the age is {max(min(ages), 0)} or {max(ages)}, depending on how '{birth}' and "
            f"'{photo}' are read. Write the dates in full as YYYY-MM-DD, or say whether the day "
            "or the month comes first (--dates)"
        )
    return ages.pop()


def read_day(text: str) -> date:
    """Return the one day that the text means, or refuse it. A two-digit year is in this century."""
    days = {_in_century(it, date(2099, 12, 31)) for it in _readings(text, EITHER_ORDER)}
    if len(days) > 1:
        raise AmbiguousDateError(f"'{text}' may mean several days. Write it as 2027-03-25.")
    return days.pop()


def certain_date(text: str, day_orders: frozenset[bool] = EITHER_ORDER) -> str:
    """Rewrite a date as YYYY-MM-DD, or refuse one that may mean more than one day."""
    first, *others = _readings(text, day_orders)
    if others or first.year < 500:
        raise AmbiguousDateError(f"'{text}' may mean more than one day. Write it as YYYY-MM-DD")
    return first.isoformat()


def _readings(text: str, day_orders: frozenset[bool]) -> set[date]:
    """Return every date that the text may mean. A two-digit year is put in 400 to 499."""
    if parts := _parts(text):
        dates = _in_orders(parts, day_orders)
        if not dates and _in_orders(parts, EITHER_ORDER):
            first = "day" if True in day_orders else "month"
            raise FacetoolError(f"'{text}' is not a date with the {first} first")
    elif len(text) > _LONGEST_DATE:
        dates = set()
    elif compact := _COMPACT.fullmatch(text):
        digits = compact[1]
        year_first = _numeric_dates((digits[:4], digits[4:6], digits[6:]), True)
        dates = year_first or _in_orders((digits[:2], digits[2:4], digits[4:]), day_orders)
    else:
        dates = _partial_or_worded_dates(text)
    if re.fullmatch(r"\d{5}", text):
        raise FacetoolError(f"'{text}' may be a spreadsheet's day number. Format it as a date")
    if not dates:
        raise FacetoolError(f"'{text[:_LONGEST_DATE]}' is not a date. Write it as YYYY-MM-DD")
    return dates


def _parts(text: str) -> tuple[str, ...] | None:
    match = _SEPARATED.fullmatch(text[:_LONGEST_DATE].translate(_DATE_WORDS))
    return match.groups() if match else None


def _in_orders(parts: tuple[str, ...], day_orders: frozenset[bool]) -> set[date]:
    return {it for order in day_orders for it in _numeric_dates(parts, order)}


def _numeric_dates(parts: tuple[str, ...], day_first: bool) -> set[date]:
    if len(parts[0]) > 2 or int(parts[0]) > 31:
        year, month, day = parts
    else:
        day, month, year = parts if day_first else (parts[1], parts[0], parts[2])
    with suppress(ValueError):
        if len(year) == 2:
            return {date(400 + int(year), int(month), int(day))}
        if 1800 <= int(year) < 2200:
            return {date(int(year), int(month), int(day))}
    return set()


def _partial_or_worded_dates(text: str) -> set[date]:
    """Read `1990-03` or `3 May 1990`. dateutil would take any other digits for some date too."""
    is_partial = re.fullmatch(r"\d{4}([-/.]\d\d?)?|\d\d?[-/.]\d{4}", text)
    from dateutil import parser  # Imported on use, so that the window opens sooner.

    month = "|".join(names[0] for names in parser.parserinfo.MONTHS)
    if not is_partial and not re.search(month, text, re.IGNORECASE):
        return set()
    with suppress(ValueError, ArithmeticError):
        plain = text.replace(".", "/") if is_partial else text
        first, last = (parser.parse(plain, default=it, ignoretz=True).date() for it in _FILLERS)
        if first.year == last.year and str(first.year) not in text:
            return {it.replace(year=400 + it.year % 100) for it in (first, last)}
        if first.year == last.year and 1800 <= first.year < 2200:
            return {first, last}
    return set()


def _in_century(day: date, latest: date) -> date:
    """Move a two-digit year to the last such year that is not after `latest`."""
    if day.year >= 500:
        return day
    year = latest.year - (latest.year - day.year) % 100
    return date(year, day.month, min(day.day, calendar.monthrange(year, day.month)[1]))


def _years(born: date, taken: date) -> int:
    return taken.year - born.year - ((taken.month, taken.day) < (born.month, born.day))
