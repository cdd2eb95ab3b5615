"""Decides whether a tuning may replace the file at `out` without `overwrite`."""

from dataclasses import dataclass
from pathlib import Path

from fleetsim.config.catalog import Catalog
from fleetsim.config.fleet import Fleet
from fleetsim.config.loader import FleetDocument, load_fleet_document, resolve_fleet
from fleetsim.errors import InputError
from fleetsim.experiments.tuning.request import TuningRequest
from fleetsim.formatting import escape_control_characters
from fleetsim.names import deduplicate_names
from fleetsim.storage.checksum import has_timestamp_checksum, has_valid_checksum

FINGERPRINT_LABEL = "Fingerprint of the original fleet and its opponents:"


@dataclass(frozen=True)
class OverwritePolicy:
    """The overwrite rules for one `request`, whose fleet was resolved from `document` and `catalog`."""

    request: TuningRequest
    document: FleetDocument
    catalog: Catalog

    def can_start_search(self, path: Path) -> bool:
        """Return whether the search may start, given the existing file at `path`."""
        return self.can_replace(path) or self._is_matching_legacy_output(path)

    def can_replace(self, path: Path, tuned_fleet: Fleet | None = None) -> bool:
        """Return whether `path` is unedited, and has the request's fingerprint, its fleet or `tuned_fleet`."""
        fingerprint = self.request.compute_matchup_fingerprint()
        if path.suffix.lower() == ".json":
            return has_timestamp_checksum(path, fingerprint.encode())
        if not has_valid_checksum(path):
            return False
        text = _read_text(path)
        if f"\n#| {FINGERPRINT_LABEL} {fingerprint}\n" in text:
            return True
        # A tuning with no gain contains its original fleet, so equal fleets alone do not prove an in-place tuning.
        may_be_source = "#| Tuned against " in text or text.splitlines() == (self.document.toml_text or "").splitlines()
        expected_fleets = (self.request.fleet if may_be_source else None, tuned_fleet)
        return any(fleet is not None and self._load_fleet(path, fleet.name) == fleet for fleet in expected_fleets)

    def _is_matching_legacy_output(self, path: Path) -> bool:
        """Return whether `path` is an unedited tuning with no fingerprint, and all that it records matches the request.

        It does not record the original weights, so it is replaced only if the search reproduces its fleet.
        """
        if path.suffix.lower() != ".toml" or not has_valid_checksum(path):
            return False
        text = _read_text(path)
        names = escape_control_characters(
            ", ".join(deduplicate_names(opponent.name for opponent in self.request.opponents))
        )
        headings = (f"#| Tuned against {names}: it wins", f"#| Tuning against {names} found no real gain")
        if FINGERPRINT_LABEL in text or not any(heading in text for heading in headings):
            return False
        stored_fleet = self._load_fleet(path, self.document.default_name)
        return stored_fleet is not None and _is_equal_except_profiles(self.request.fleet, stored_fleet)

    def _load_fleet(self, path: Path, default_name: str) -> Fleet | None:
        """Return the fleet at `path`, or None if the file is invalid with this catalog."""
        try:
            fleet, _ = resolve_fleet(load_fleet_document(path)._replace(default_name=default_name), self.catalog)
        except InputError:
            return None
        return fleet


def _read_text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def _is_equal_except_profiles(original: Fleet, tuned: Fleet) -> bool:
    """Compare two fleets. A tuned file drops `@profile` from the fleet's name, and may add `_tuned` to a profile's."""
    return (
        tuned.name in (original.name, original.name.rpartition("@")[0])
        and (tuned.weapons, tuned.ships) == (original.weapons, original.ships)
        and len(tuned.squadrons) == len(original.squadrons)
        and all(
            new.profile in (old.profile, f"{old.profile}_tuned")
            and new.model_copy(update={"profile": old.profile}) == old
            for old, new in zip(original.squadrons, tuned.squadrons, strict=True)
        )
    )
