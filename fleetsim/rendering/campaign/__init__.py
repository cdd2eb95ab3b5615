"""Rendering and playback of a campaign."""
