"""Load fleet, catalog and scenario files into validated, immutable models."""
