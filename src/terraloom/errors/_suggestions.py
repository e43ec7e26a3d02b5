from __future__ import annotations

from collections.abc import Iterable


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the closest choice, or else lists the first few."""
    from difflib import get_close_matches

    names = sorted(set(choices))
    if close := get_close_matches(word, names, n=1):
        return f'Did you mean "{close[0]}"?'
    if not names:
        return ""
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Choose from: {', '.join(names[:12])}{more}."
