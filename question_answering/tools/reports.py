"""What the tools that answer with a list have in common."""

MAX_COUNT = 20


def inline(text: str) -> str:
    """A service's text on one line of a report, where a bracket would pass for a citation or a link."""
    return " ".join(text.replace("[", "(").replace("]", ")").split())
