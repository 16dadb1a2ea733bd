"""What the workspace's tools and the job that drives them both know: its files, and how an action can fail."""

import re
from pathlib import Path

from question_answering.errors import ToolError
from question_answering.run import current_run

MOST_UPLOADS = 200


class Refused(ToolError):
    """The user did not approve, or could not be asked."""


class CommandFailed(ToolError):
    def __init__(self, status: int, output: str) -> None:
        super().__init__(f"The command ended with status {status}.\n{output}".rstrip())
        self.status, self.output = status, output


def list_files(folder: Path) -> list[Path]:
    """The files that are safe to offer for download: a command may have made links to anywhere."""
    root = folder.resolve()
    return sorted(path for path in root.rglob("*") if path.is_file() and path.resolve() == path)


def uploads() -> dict[str, Path]:
    """By name, the user's single files, which may be read as if they lay in the workspace. Folders stay closed."""
    options = current_run().options
    given = [path.expanduser().absolute() for path in (*options.documents, *options.attached)]
    return {path.name: path for path in given[-MOST_UPLOADS:] if path.is_file()}


def fenced(text: str) -> str:
    """In a block that nothing inside it can close."""
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}\n{text}\n{fence}"
