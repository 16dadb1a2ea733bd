"""A BERT cross-encoder's safetensors to a GGUF file."""

import json
from pathlib import Path

import gguf
import numpy as np

from question_answering.llm.convert import add_sizes, safetensors_header

_HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}


def convert_ranker(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    tensors = _read_tensors(folder / "model.safetensors")
    # llama.cpp gives every token the first segment's type, so the second segment gets a vocabulary of its own.
    types = tensors.pop("embeddings.token_type_embeddings.weight")
    words = tensors["embeddings.word_embeddings.weight"]
    tensors["embeddings.word_embeddings.weight"] = np.concatenate([words + row for row in types])
    tokens = [
        token if token[0] + token[-1] == "[]" else token[2:] if token.startswith("##") else f"\u2581{token}"
        for token in (folder / "vocab.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")
    ]
    writer = gguf.GGUFWriter(target, "bert")
    add_sizes(writer, config)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.RANK)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(len(types))
    writer.add_token_list([*tokens, *(f" {token}" for token in tokens)])  # no word starts with a space
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for source_name, values in tensors.items():
        layer, _, suffix = source_name.rpartition(".")
        name = _HEAD.get(layer) or names.get_name(layer)
        is_large = values.ndim == 2 and layer not in _HEAD and name != "position_embd"
        kind = gguf.GGMLQuantizationType.Q8_0 if is_large else gguf.GGMLQuantizationType.F32
        writer.add_tensor(f"{name}.{suffix}", gguf.quantize(values, kind), raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _read_tensors(path: Path) -> dict[str, np.ndarray]:
    header, start = safetensors_header(path)
    return {
        name.removeprefix("bert."): np.fromfile(
            path, "<f4", np.prod(info["shape"]), offset=start + info["data_offsets"][0]
        ).reshape(info["shape"])
        for name, info in header.items()
        if info["dtype"] == "F32"
    }
