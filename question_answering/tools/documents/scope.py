"""Which of the user's files a request is about."""

from collections.abc import Callable

from question_answering.evidence.words import mentions, plain, terms
from question_answering.files.index import File
from question_answering.request import ON_FILES, Request, Task
from question_answering.run import current_run


def files_meant(request: Request, files: list[File]) -> list[File]:
    """Those that it names, else those sent with it, else those under discussion, else all."""
    text, attached = (
        f"{request.message} {request.question}",
        {p.absolute() for p in current_run().options.attached},
    )
    words, is_on_files = set(terms(text)), request.task in ON_FILES - {Task.SURVEY}
    if named := _longest([file for file in files if mentions(text, file.name)], lambda file: file.name):
        return named
    if named := [file for file in files if mentions(text, file.path.name)]:  # one name in several folders
        return named
    # In a question about something else, "budget" need not mean budget.xlsx.
    described = [file for file in files if is_on_files and _is_described(file, text, words)]
    described = [file for file in described if file.year and mentions(text, file.year)] or described
    return (
        _longest(described, lambda file: file.subject)
        or [file for file in files if file.path in attached]
        or [file for file in files if is_on_files and file.name in request.files and _goes_on(request)]
        or files
    )


def _is_described(file: File, text: str, words: set[str]) -> bool:
    """By its name without the extension, most of its title, or an author's surname."""
    title = set(terms(file.title))
    surnames = [name for author in file.authors for name in author.partition(",")[0].split()[-1:]]
    by_name = bool(terms(file.subject)) and mentions(text, file.subject)
    return (
        by_name
        or (len(title) > 1 and len(title & words) >= 0.7 * len(title))
        or any(len(name) > 2 and name in text and mentions(text, name) for name in surnames)
    )


def _goes_on(request: Request) -> bool:
    """A question that needed the conversation to be understood, or a summary, stays with the last answer's file."""
    return request.task is Task.SUMMARY or plain(request.question) != plain(request.message)


def _longest(files: list[File], name: Callable[[File], str]) -> list[File]:
    """ "York" does not count inside "New York", but "plan" does beside "floorplan"."""
    found = {plain(name(file)) for file in files[:200]}

    def is_inside_another(own: str) -> bool:
        return any(own != other and own in other and mentions(other, own) for other in found)

    return [file for file in files if not is_inside_another(plain(name(file)))]
