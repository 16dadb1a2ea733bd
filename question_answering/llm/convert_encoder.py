"""An encoder's safetensors to a folder: a graph of its layers, its vocabulary, and arrays for the two ends."""

import base64
import json
import re
import shutil
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from sentencepiece import sentencepiece_model_pb2

from question_answering.llm.convert import safetensors_header
from question_answering.llm.encoder_graph import write_graph

_HEAD = {
    "pooler.dense": "hidden",
    "classifier.dense": "hidden",
    "classifier": "out",
    "classifier.out": "out",
    "qa_outputs": "out",
}
_VARIANTS = r"^(bert|roberta|deberta)\.|_proj\b"
_ROWS_AT_ONCE = 4096


class Tensors:
    """By BERT's names. Each is read when it is asked for, so that little is in memory at a time."""

    def __init__(self, path: Path) -> None:
        header, self._start = safetensors_header(path)
        self._path = path
        self.entries = {re.sub(_VARIANTS, "", name): entry for name, entry in header.items()}

    def read(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        entry = self.entries[name]
        kind, at = {"F16": "<f2", "F32": "<f4"}[entry["dtype"]], self._start + entry["data_offsets"][0]
        return np.array(np.memmap(self._path, kind, "r", at, tuple(entry["shape"]))[rows], np.float32)


def convert_encoder(source: Path, target: Path, *, adaptable: bool) -> None:
    target.mkdir(exist_ok=True)
    shutil.copy(source / "config.json", target)
    config = json.loads((source / "config.json").read_bytes())
    tensors = Tensors(source / "model.safetensors")
    write_graph(tensors.read, config, target / "graph.onnx", adaptable=adaptable)
    _write_words(tensors, target / "words.npy")
    _write_vocabulary(source, target)
    ends = {
        f"{short}_{part}": f"{layer}.{part}"
        for layer, short in _HEAD.items()
        for part in ("weight", "bias")
        if f"{layer}.{part}" in tensors.entries
    }
    arrays = {short: tensors.read(name) for short, name in ends.items()}
    if not config.get("relative_attention"):
        first = 0 if config["model_type"] == "bert" else 2  # RoBERTa counts its places from 2
        arrays["places"] = tensors.read("embeddings.position_embeddings.weight")[first:]
        arrays["segments"] = tensors.read("embeddings.token_type_embeddings.weight")
    np.savez(target / "ends.npz", allow_pickle=False, **arrays)


def _write_words(tensors: Tensors, target: Path) -> None:
    name = "embeddings.word_embeddings.weight"
    shape = tuple(tensors.entries[name]["shape"])
    with target.open("wb") as words:
        np.lib.format.write_array_header_1_0(words, {"descr": "<f2", "fortran_order": False, "shape": shape})
        for at in range(0, shape[0], _ROWS_AT_ONCE):
            words.write(tensors.read(name, slice(at, at + _ROWS_AT_ONCE)).astype("<f2").tobytes())


def _write_vocabulary(source: Path, target: Path) -> None:
    """SentencePiece's own file, or else a GGUF file for llama.cpp's tokenizers."""
    if pieces := next(source.glob("*.model"), None):
        shutil.copy(pieces, target / "pieces.model")
        return
    if (source / "tokenizer.json").exists():
        (target / "pieces.model").write_bytes(
            _as_pieces(json.loads((source / "tokenizer.json").read_bytes()))
        )
        return
    writer = gguf.GGUFWriter(target / "vocabulary.gguf", "bert")
    if (source / "merges.txt").exists():
        ids = json.loads((source / "vocab.json").read_bytes())
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("gpt-2")
        writer.add_token_list(sorted(ids, key=ids.get))
        writer.add_token_merges(_lines(source / "merges.txt")[1:])
    else:
        writer.add_tokenizer_model("bert")
        writer.add_token_list(
            [
                token
                if token[0] + token[-1] == "[]"
                else token[2:]
                if token.startswith("##")
                else f"\u2581{token}"
                for token in _lines(source / "vocab.txt")
            ]
        )
    writer.add_add_bos_token(False)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
    finally:
        writer.close()


def _as_pieces(tokenizer: dict[str, Any]) -> bytes:
    """DeBERTa's vocabulary starts with three marks, the unknown token and the 256 bytes."""
    model = sentencepiece_model_pb2.ModelProto(trainer_spec={"byte_fallback": True})
    kinds = ["CONTROL"] * 3 + ["UNKNOWN"] + ["BYTE"] * 256
    for at, (piece, score) in enumerate(tokenizer["model"]["vocab"]):
        model.pieces.add(piece=piece, score=score, type=kinds[at] if at < len(kinds) else "NORMAL")
    characters = tokenizer["normalizer"]["normalizers"][1]["precompiled_charsmap"]
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(characters)
    return model.SerializeToString()


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")
