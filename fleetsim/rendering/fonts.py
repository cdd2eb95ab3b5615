"""Font fallback for names in any script."""

import warnings
from contextlib import AbstractContextManager
from functools import cache

from matplotlib import font_manager

# System fonts for scripts that the bundled DejaVu Sans lacks.
_FALLBACK_PREFIXES = ("Noto Sans CJK", "PingFang", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Yu Gothic",
                      "WenQuanYi", "Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode")  # fmt: skip
_REGULAR_WEIGHT = 400


@cache
def get_font_families() -> list[str]:
    """Return the bundled font family, followed by the installed fallbacks."""
    installed = sorted({font.name for font in font_manager.fontManager.ttflist if font.weight == _REGULAR_WEIGHT})
    return ["DejaVu Sans", *(name for prefix in _FALLBACK_PREFIXES for name in installed if name.startswith(prefix))]


def suppress_missing_glyph_warnings() -> AbstractContextManager[object]:
    """Return a context in which a glyph that no font has is drawn as a box, with no warning."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
