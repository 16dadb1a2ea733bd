"""Adding what is near in meaning to what the words found. A table's rows are only searched by their words."""

import time
from collections.abc import Sequence

from question_answering.events import Progress
from question_answering.evidence.source import Source
from question_answering.evidence.words import asked_terms, terms
from question_answering.files.index import File, Index
from question_answering.messages import say
from question_answering.run import current_run

NEAREST = 6  # excerpts
CATCH_UP_SECONDS = 10.0


def _prose(files: Sequence[File]) -> list[File]:
    return [file for file in files if file.parts and not file.columns]


def embed_in_background(index: Index, files: Sequence[File]) -> None:
    if (prose := _prose(files)) and (embed := current_run().judges.embedder()):
        from question_answering.files.meanings import embed_later  # NumPy is slow to import

        embed_later(index, prose, embed)


def add_nearest(found: list[Source], index: Index, files: Sequence[File], query: str) -> list[Source]:
    if not (prose := _prose(files)) or not (embed := current_run().judges.embedder()):
        return found
    from question_answering.files.meanings import nearest

    near = {source: source for source in nearest(index, prose, embed(query), NEAREST)}
    return [near.pop(source, source) for source in found] + list(near)


def catch_up(index: Index, files: Sequence[File], query: str) -> tuple[str, ...]:
    """A question waits for vectors only if its words find little. Returns a note if some are still missing."""
    run, prose = current_run(), _prose(files)
    if not prose or not (embed := run.judges.embedder()) or not index.without_meaning(prose)[0]:
        return ()
    asked = asked_terms(query)
    for source in index.search(query, files, 3):
        if 2 * len(asked.intersection(terms(f"{source.title} {source.text}"))) >= len(asked):
            return ()
    from question_answering.files.meanings import embed_rest

    started = shown = time.monotonic()

    def go_on(done: float) -> bool:
        nonlocal shown
        run.check()
        if (now := time.monotonic()) - shown > 0.5:
            run.emit(Progress(say("Indexing by meaning"), done))
            shown = now
        return now - started < CATCH_UP_SECONDS

    run.deadline += CATCH_UP_SECONDS  # like all indexing, it is not charged to the question
    try:
        done = embed_rest(index, prose, embed, go_on)
    finally:
        run.deadline += time.monotonic() - started - CATCH_UP_SECONDS
    if done == 1:
        return ()
    return (say("So far, {share}% of the text can be searched by meaning.", share=int(100 * done)),)
