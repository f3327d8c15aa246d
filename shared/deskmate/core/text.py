"""Fitting text into a length."""


def shortened(text: str, longest: int) -> str:
    """At most `longest` characters, the last of them an ellipsis if anything was cut."""
    # Not `textwrap.shorten`, which folds white space and drops a long word whole.
    return text if len(text) <= longest else text[: longest - 1] + "…"
