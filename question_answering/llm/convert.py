"""A chat model's safetensors to a quantised GGUF file, a few rows at a time and without torch."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind

VALUES_AT_ONCE = 1 << 18  # small enough to stay in the processor's cache
# By `model_type`: llama.cpp's names for the architecture, and for the way that text is split before merging.
_FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "granite": (gguf.MODEL_ARCH.GRANITE, "refact"),
}


@dataclass(frozen=True, slots=True)
class _Tensor:
    name: str  # as llama.cpp calls it
    shape: tuple[int, ...]
    shard: Path
    offset: int
    kind: Kind

    @property
    def byte_shape(self) -> tuple[int, ...]:
        return gguf.quant_shape_to_byte_shape(self.shape, self.kind)


def convert_chat_model(
    folder: Path, target: Path, name: str, kind: str, on_progress: Callable[[float], None]
) -> None:
    """`folder` holds a bfloat16 SmolLM or Granite model. `kind` is Q4_0, Q8_0 or F32."""
    config = _read_json(folder / "config.json")
    architecture, splitting = _FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType["ALL_F32" if kind == "F32" else f"MOSTLY_{kind}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    _add_architecture(writer, config)
    _add_tokenizer(writer, folder, splitting)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    shards = sorted(folder.glob("*.safetensors"))
    tensors = [tensor for shard in shards for tensor in _list_tensors(shard, names, Kind[kind])]
    try:
        for tensor in tensors:
            size = int(np.prod(tensor.byte_shape))
            writer.add_tensor_info(tensor.name, tensor.byte_shape, np.dtype(np.uint8), size, tensor.kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors, 1):
            writer.write_tensor_data(_pair_rotary_rows(_quantize(tensor), tensor.name, config))
            on_progress(done / len(tensors))
    finally:
        writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, splitting: str) -> None:
    tokenizer, config = _read_json(folder / "tokenizer.json"), _read_json(folder / "tokenizer_config.json")
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    added = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    for role in ("bos", "eos", "unk", "pad"):
        if token := config.get(f"{role}_token"):
            getattr(writer, f"add_{role}_token_id")(ids[token])
    writer.add_add_bos_token(False)
    writer.add_add_space_prefix(config.get("add_prefix_space", False))
    template = config.get("chat_template") or (folder / "chat_template.jinja").read_text(encoding="utf-8")
    # With the day's date in it, every fixed prompt would have to be read again each morning.
    writer.add_chat_template(template.replace('{{- "Today Date: " ~ today ~ "\\n" -}}', ""))


def safetensors_header(path: Path) -> tuple[dict[str, Any], int]:
    """Each tensor's entry, and the place from which their offsets count."""
    with path.open("rb") as weights:
        header = json.loads(weights.read(int.from_bytes(weights.read(8), "little")))
        header.pop("__metadata__", None)
        return header, weights.tell()


def _list_tensors(shard: Path, names: gguf.TensorNameMap, kind: Kind) -> list[_Tensor]:
    header, start = safetensors_header(shard)
    tensors = []
    for source_name, info in header.items():
        name = names.get_name(source_name, try_suffixes=(".weight",))
        assert name and info["dtype"] == "BF16", f"{source_name} is not a known bfloat16 tensor"
        if len(info["shape"]) == 1:
            stored_as = Kind.F32
        elif name == "token_embd.weight" and kind == Kind.Q4_0:
            stored_as = Kind.Q8_0  # it is also the output layer, which four bits would harm most
        else:
            stored_as = kind
        tensors.append(_Tensor(name, tuple(info["shape"]), shard, start + info["data_offsets"][0], stored_as))
    return tensors


def _quantize(tensor: _Tensor) -> np.ndarray:
    width = tensor.shape[-1]
    result = np.empty(tensor.byte_shape, np.uint8).reshape(-1, tensor.byte_shape[-1])
    step = max(1, VALUES_AT_ONCE // width)
    with tensor.shard.open("rb") as weights:
        weights.seek(tensor.offset)
        for start in range(0, len(result), step):
            rows = result[start : start + step]
            halves = np.frombuffer(weights.read(len(rows) * width * 2), "<u2").reshape(-1, width)
            values = (halves.astype(np.uint32) << 16).view(np.float32)  # bfloat16 is a float32's top half
            rows[:] = gguf.quantize(values, tensor.kind).view(np.uint8)
    return result


def _pair_rotary_rows(rows: np.ndarray, name: str, config: dict[str, Any]) -> np.ndarray:
    """Transformers rotates the two halves of a head against each other; llama.cpp rotates neighbours."""
    if not name.endswith(("attn_q.weight", "attn_k.weight")):
        return rows
    head_size = config["hidden_size"] // config["num_attention_heads"]
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
