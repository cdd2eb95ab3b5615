"""Rendering and playback of a battle's replay."""
