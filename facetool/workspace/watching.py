"""What follows every enrolment: the search for duplicate records and for new leads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from facetool.cases.screening import Screener
from facetool.enrolment.outcome import Enrolment
from facetool.errors import CancelledError, FacetoolError
from facetool.gallery.records import Gallery
from facetool.intake.record import Failure
from facetool.job import Job
from facetool.search.duplicates import Duplicates


@dataclass(frozen=True)
class Watch:
    """Adds to an enrolment's result what its photos resemble."""

    gallery: Gallery
    duplicates: Duplicates
    screener: Screener

    def over(self, enrol: Callable[[], Enrolment], job: Job) -> Enrolment:
        """Enrol, and then search with the new photos. The enrolment stands whatever stops that."""
        before = self.gallery.last_photo()
        result = enrol()
        with self._noting(result, "the unsolved probes"):
            job.check()
            screening = self.screener.screen(job)
            result.new_leads = screening.leads
            result.flagged.extend(screening.failed)
        if result.enrolled:
            with self._noting(result, "duplicate records"):
                job.check()
                result.duplicates = self.duplicates.since(before, job)
        return result

    @contextmanager
    def _noting(self, result: Enrolment, what: str) -> Iterator[None]:
        try:
            yield
        except CancelledError:
            result.cancelled = True
        except FacetoolError as error:
            reason = f"the new photos were not searched for {what}: {error}"
            result.failed.append(Failure(str(self.gallery.folder), reason))
