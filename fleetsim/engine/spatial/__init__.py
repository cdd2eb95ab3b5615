"""Spatial data structures and queries: the BVH, the broad phase and terrain tests."""
