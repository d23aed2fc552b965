"""What a comparison found, in numbers."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

OUTCOMES = ("matched", "changed", "missing", "extra", "duplicated")
# For each outcome, in the file of differing rows that goes with a result.
MAX_KEPT_ROWS = 100_000


@dataclass(frozen=True)
class Counts:
    """The outcomes count keys. With no keys given, they count rows."""

    object_rows: int
    against_rows: int
    matched: int
    changed: int
    missing: int
    extra: int
    duplicated: int
    # Changed keys, for each column that has any.
    columns: dict[str, int] = field(default_factory=dict)
    # Differing rows that their file has no room for.
    differences_left_out: int = 0

    @property
    def differing(self) -> int:
        return self.changed + self.missing + self.extra + self.duplicated

    def among(self, object_rows: int) -> "Counts":
        """These counts of some rows, where the rest of the object's are known to match."""
        more = object_rows - self.object_rows
        return replace(
            self,
            object_rows=object_rows,
            against_rows=self.against_rows + more,
            matched=self.matched + more,
        )

    def as_details(self) -> dict[str, Any]:
        ratio = self.matched / self.object_rows if self.object_rows else None
        return asdict(self) | {"match_ratio": ratio}
