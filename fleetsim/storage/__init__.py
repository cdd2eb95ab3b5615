"""Durable files: atomic writes, checksums and the record container."""
