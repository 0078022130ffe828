"""Taking a transaction's names and identifiers into the record of the person whom they are of."""

from collections.abc import Iterator, Sequence

from facetool.audit.log import AuditLog
from facetool.enrolment.corrections import Corrector
from facetool.enrolment.merging import merge
from facetool.errors import FacetoolError
from facetool.gallery.history import merges
from facetool.gallery.particulars import Particulars
from facetool.gallery.records import Gallery
from facetool.intake.record import Failure, Record


class Linker:
    """It serves one batch at a time, inside `Database.writing`."""

    def __init__(self, gallery: Gallery, audit: AuditLog) -> None:
        self._gallery, self._audit = gallery, audit
        self._flags: list[Failure] = []
        self._links: list[tuple[Record, str]] = []

    def learn(self, owner: Particulars, record: Record, names: Sequence[str]) -> Particulars:
        """Return the owner with these names, and with the record's IDs that nobody else has."""
        stated = [it for it in record.identifiers if it not in owner.ids]
        taken = [it for it in stated if self._gallery.particulars(it)]
        self._links += ((record, it) for it in taken)
        new = owner.adding(names, set(stated) - set(taken))
        if record.subject in new.identifiers - owner.identifiers:
            shared = ", ".join(it for it in record.identifiers if it in owner.ids)
            self._flag(record, f"{record.subject} joins subject {owner.subject}, by {shared}")
        if record.name in new.aliases - owner.aliases:
            on_record = f"subject {owner.subject} is on record as {owner.name}"
            self._flag(record, f"{on_record}, so {record.name} is kept as an alias")
        return new

    def join_records(self) -> Iterator[Failure]:
        """Merge the records that a transaction has tied together, and yield the batch's flags.

        Call it once the batch is sealed.
        """
        links, self._links = self._links, []
        for record, shared in links:
            own, other = self._gallery.particulars(*record.ids), self._gallery.particulars(shared)
            if own and other and own != other:
                both = f"it has IDs of both {own.subject} and {other.subject}"
                self._flag(record, f"{both}, {self._join(own, other)}")
        flags, self._flags = self._flags, []
        yield from flags

    def _join(self, own: Particulars, other: Particulars) -> str:
        undone = merges(self._audit, own.subject, standing=False).values()
        if any({it.subject, it.into} & other.ids for it in undone):
            return "whose merge was undone"
        try:
            merge(Corrector(self._gallery, self._audit), own.subject, other.subject)
        except FacetoolError as error:
            return f"which could not be merged ({error})"
        return f"so they were merged as {own.subject}"

    def _flag(self, record: Record, reason: str) -> None:
        self._flags.append(Failure(str(record.path), reason))
