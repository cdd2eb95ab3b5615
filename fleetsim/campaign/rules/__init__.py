"""The rules of a campaign turn."""
