"""The built-in fleets and catalog, installed as `fleetsim.fleets`."""
