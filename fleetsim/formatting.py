"""Escapes, truncates and formats text for terminals, HTML, CSV, file names and error messages."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping

from rich.cells import cell_len

MAX_SLUG_BYTES = 24  # eight sides' slugs must fit in one file name
MAX_PERCENT_DECIMALS = 9  # resolves one battle in the largest batch, but not floating-point error
MAX_QUOTED_LENGTH = 80  # characters of a key or value in an error message
MAX_QUOTED_INT_BITS = 128

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Replace control characters, bidirectional overrides and surrogates with their backslash escapes."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def truncate_middle(text: str, max_width: int) -> str:
    """Escape `text` and fit it to `max_width` terminal cells. Both ends stay, since names often differ only there."""
    text = escape_control_characters(text)
    if cell_len(text) <= max_width:
        return text
    kept_length = max(max_width * len(text) // cell_len(text) - 1, 2)
    suffix_length = kept_length // 2
    return f"{text[: kept_length - suffix_length]}…{text[-suffix_length:]}"


def to_slug(text: str) -> str:
    """Convert `text` to lower-case words joined by hyphens, for use in a file name."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return "-".join(words).encode()[:MAX_SLUG_BYTES].decode(errors="ignore").strip("-") or "fleet"


def escape_spreadsheet_cell(text: str) -> str:
    """Escape `text` so that a spreadsheet does not evaluate it as a formula."""
    text = escape_control_characters(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def format_html_table(caption: str, headings: Iterable[str], rows: Iterable[Iterable[str | float]]) -> str:
    """Return an HTML table for a notebook, with its text escaped and its numbers rounded."""
    body = "".join(_format_html_row("td", row) for row in rows)
    return f"<table>{_format_html_element('caption', caption)}{_format_html_row('th', headings)}{body}</table>"


def _format_html_row(cell_tag: str, cells: Iterable[str | float]) -> str:
    return f"<tr>{''.join(_format_html_element(cell_tag, cell) for cell in cells)}</tr>"


def _format_html_element(tag: str, content: str | float) -> str:
    if not isinstance(content, str):
        content = f"{content:,.0f}" if abs(content) >= 100 else f"{content:.3g}"
    # A span around each dollar sign stops a notebook from rendering the text between two of them as mathematics.
    text = html.escape(escape_control_characters(content)).replace("$", "<span>$</span>")
    return f"<{tag}>{text}</{tag}>"


def format_duration(seconds: float) -> str:
    """Format `seconds` as minutes and whole seconds, such as `1:05`."""
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def format_percent(share: float, decimals: int = 0) -> str:
    """Format a share in [0, 1]. Add decimals as needed, so that only exactly 0 and 1 read as 0% and 100%."""
    while 0 < share < 1 and round(100 * share, decimals) in (0, 100) and decimals < MAX_PERCENT_DECIMALS:
        decimals += 1
    return f"{share:.{decimals}%}"


def pluralize(count: int, noun: str) -> str:
    """Format `count` with `noun`, such as `1 ship` or `2,000 ships`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote_key(key: str) -> str:
    """Format `key` for an error message, in quotes unless it is a bare TOML key."""
    is_bare = len(key) <= MAX_QUOTED_LENGTH and re.fullmatch(r"[\w-]+", key)
    return key if is_bare else f'"{_truncate_end(key)}"'


def format_value(value: object) -> str:
    """Format a user's value for an error message, in TOML's terms and at a bounded length."""
    match value:
        case Mapping():
            return "a table"
        case list() | tuple():
            return "a list"
        case bool():
            return str(value).lower()
        case str():
            return f"'{_truncate_end(value)}'"
        case int() if value.bit_length() > MAX_QUOTED_INT_BITS:
            return f"an integer of over {MAX_QUOTED_INT_BITS} bits"
        case _:
            return _truncate_end(str(value))


def _truncate_end(text: str) -> str:
    return text if len(text) <= MAX_QUOTED_LENGTH else f"{text[: MAX_QUOTED_LENGTH - 3]}…"
