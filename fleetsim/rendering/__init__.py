"""Rendering of replays, campaigns and charts. The only package that imports matplotlib; it never simulates."""

from fleetsim.errors import InputError

try:
    import matplotlib  # noqa: F401 (the import parses MPLBACKEND and the user's matplotlibrc)
except ValueError as error:
    raise InputError(f"matplotlib rejects MPLBACKEND or your matplotlibrc; correct or remove it: {error}") from None
