import sys

import pytest

from fleetsim.cli.console import format_command
from fleetsim.formatting import format_percent


@pytest.mark.parametrize(
    ("share", "decimals", "expected"),
    [(1, 1, "100.0%"), (0, 0, "0%"), (0.99955, 1, "99.95%"), (0.004, 0, "0.4%"), (1e-9, 1, "0.0000001%")],
)
def test_only_an_exact_rate_reads_0_or_100_percent(share, decimals, expected):
    assert format_percent(share, decimals) == expected


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("linux", r"fleetsim watch 'my fleet.toml' 'replays\a.msgpack' 'a&b' 'c d\'"),
        ("win32", r'fleetsim watch "my fleet.toml" replays\a.msgpack "a&b" "c d\\"'),
    ],
)
def test_a_printed_command_uses_the_platforms_quotes(monkeypatch, platform, expected):
    monkeypatch.setattr(sys, "platform", platform)
    assert format_command("watch", "my fleet.toml", r"replays\a.msgpack", "a&b", "c d\\") == expected
