"""An encoder's tokens: how a text is split, and which marks stand around one text or two."""

from functools import cache
from pathlib import Path

from sentencepiece import SentencePieceProcessor

_CHARACTERS = 4000  # more would be tokenised only to be cut off


@cache
def _pieces(model: bytes) -> SentencePieceProcessor:
    return SentencePieceProcessor(model_proto=model)


class Vocabulary:
    def __init__(self, folder: Path, family: str) -> None:
        """`family` is the `model_type` of config.json."""
        self._pieces = self._merges = None
        if (path := folder / "pieces.model").exists():
            self._pieces = _pieces(path.read_bytes())
        else:
            from question_answering.llm.weights import Weights

            self._merges = Weights(folder / "vocabulary.gguf", vocabulary_only=True)
        self._moved = family != "deberta-v2"  # XLM-RoBERTa's ids are SentencePiece's, moved up by one
        if family == "deberta-v2":
            self.start, self.end, self.between = 1, 2, [2]
        elif family == "bert" and self._merges:
            self.start, self.end, self.between = 101, 102, [102]
        else:
            self.start, self.end, self.between = 0, 2, [2, 2]

    def tokens(self, text: str) -> list[int]:
        """Without the marks."""
        text = text[:_CHARACTERS]
        if self._merges:
            return self._merges.tokenize(text)
        assert self._pieces
        ids = self._pieces.encode(text.encode(errors="replace"))
        return [n + 1 if n else 3 for n in ids] if self._moved else ids

    def text(self, tokens: list[int]) -> str:
        assert self._merges
        return b"".join(map(self._merges.bytes_of, tokens)).decode(errors="ignore").strip()
