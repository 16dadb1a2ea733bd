"""A BERT or RoBERTa model's safetensors to a GGUF file, and NumPy files for what llama.cpp does not run."""

import json
from pathlib import Path

import gguf
import numpy as np

from question_answering.llm.convert import VALUES_AT_ONCE, add_sizes, safetensors_header

_HEAD = {
    "pooler.dense": "hidden",
    "classifier.dense": "hidden",
    "classifier": "out",
    "classifier.out_proj": "out",
    "qa_outputs": "out",
}
_WORDS, _PLACES = "embeddings.word_embeddings.weight", "embeddings.position_embeddings.weight"


def convert_encoder(folder: Path, target: Path, extras_target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    tensors = _map_tensors(folder / "model.safetensors")
    if config["model_type"] != "bert":  # RoBERTa counts its places from 2
        tensors[_PLACES] = tensors[_PLACES][2:]
        config["max_position_embeddings"] -= 2
    writer = gguf.GGUFWriter(target, "bert")
    add_sizes(writer, config)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.NONE)
    extras = _add_vocabulary(writer, folder, tensors, extras_target.with_suffix(".npy"))
    writer.add_token_type_count(len(tensors["embeddings.token_type_embeddings.weight"]))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for source_name, values in tensors.items():
        layer, _, suffix = source_name.rpartition(".")
        if layer in _HEAD:
            extras[f"{_HEAD[layer]}_{suffix}"] = values
        elif values.ndim == 2 and (name := names.get_name(layer)) not in ("position_embd", "token_types"):
            writer.add_tensor(f"{name}.{suffix}", _quantize(values), raw_dtype=gguf.GGMLQuantizationType.Q8_0)
        else:
            writer.add_tensor(f"{names.get_name(layer)}.{suffix}", np.array(values))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
    np.savez(extras_target, allow_pickle=False, **extras)


def _add_vocabulary(
    writer: gguf.GGUFWriter, folder: Path, tensors: dict[str, np.ndarray], words_target: Path
) -> dict[str, np.ndarray]:
    if (pieces := folder / "sentencepiece.bpe.model").exists():
        # llama.cpp sets aside a megabyte a token for a vocabulary of 250,000, so it is given vectors instead.
        np.save(words_target, tensors[_WORDS].astype(np.float16))
        tensors[_WORDS] = tensors[_WORDS][:1]
        writer.add_tokenizer_model("none")
        writer.add_vocab_size(len(tensors[_WORDS]))
        return {"pieces": np.fromfile(pieces, np.uint8)}
    if (folder / "merges.txt").exists():
        ids = json.loads((folder / "vocab.json").read_bytes())
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("gpt-2")
        writer.add_token_list(sorted(ids, key=ids.get))
        writer.add_token_merges(_lines(folder / "merges.txt")[1:])
        return {}
    # llama.cpp gives every token the first segment's type, so the second segment gets a vocabulary of its own.
    types = tensors["embeddings.token_type_embeddings.weight"]
    tensors[_WORDS] = np.concatenate([tensors[_WORDS] + row - types[0] for row in types])
    tokens = [
        token if token[0] + token[-1] == "[]" else token[2:] if token.startswith("##") else f"\u2581{token}"
        for token in _lines(folder / "vocab.txt")
    ]
    writer.add_tokenizer_model("bert")
    writer.add_token_list([*tokens, *(f" {token}" for token in tokens)])  # no word starts with a space
    return {"second_segment": np.array(len(tokens))}


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def _quantize(values: np.ndarray) -> np.ndarray:
    parts = np.array_split(values, 1 + values.size // VALUES_AT_ONCE)
    return np.concatenate([gguf.quantize(np.array(part), gguf.GGMLQuantizationType.Q8_0) for part in parts])


def _map_tensors(path: Path) -> dict[str, np.ndarray]:
    header, start = safetensors_header(path)
    return {
        name.removeprefix("bert.").removeprefix("roberta."): np.memmap(
            path, "<f4", "r", start + info["data_offsets"][0], tuple(info["shape"])
        )
        for name, info in header.items()
        if info["dtype"] == "F32"
    }
