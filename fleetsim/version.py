"""The package version and the rules version."""

VERSION = "0.2.0"
RULES = 2  # incremented by any change that alters a battle's digest
