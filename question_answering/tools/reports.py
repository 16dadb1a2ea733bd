"""What the tools that answer with a list have in common."""

MAX_COUNT = 20


def inline(text: str) -> str:
    """A service's text on one line of a report, where a bracket would pass for a citation or a link."""
    return " ".join(text.replace("[", "(").replace("]", ")").split())


def as_written(text: str) -> str:
    """A file's text in a report, where it must not pass for a citation, a link or code."""
    return inline(text).replace("`", "'")


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
