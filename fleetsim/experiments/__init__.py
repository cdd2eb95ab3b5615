"""Experiments that run many battles: `odds`, `tournament`, `sweep`, `balance` and `tune`."""
