"""A tiny model with random weights, Qwen3.5's architecture and its real vocabulary and template."""

import gguf
import numpy as np

WIDTH, HEAD = 32, 32


def write_hybrid(path, llama_cpp_models):
    from question_answering.llm.weights import Weights

    vocabulary = llama_cpp_models / "ggml-vocab-qwen35.gguf"
    writer = gguf.GGUFWriter(path, "qwen35")
    for name, field in gguf.GGUFReader(vocabulary).fields.items():
        if name.startswith("tokenizer.ggml."):
            writer.add_key_value(
                name, field.contents(), field.types[0], field.types[-1] if field.types[1:] else None
            )
    writer.add_chat_template((llama_cpp_models / "templates" / "Qwen3.5-4B.jinja").read_text())
    sizes = {
        "block_count": 2,
        "context_length": 4096,
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
        "full_attention_interval": 2,
        "attention.head_count": 1,
        "attention.head_count_kv": 1,
        "rope.dimension_count": HEAD,
        "ssm.conv_kernel": 4,
        "ssm.inner_size": HEAD,
        "ssm.state_size": HEAD,
        "ssm.time_step_rank": 1,
        "ssm.group_count": 1,
    }
    for name, value in sizes.items():
        writer.add_uint32(f"qwen35.{name}", value)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_dimension_sections([6, 5, 5, 0])
    square, line = (WIDTH, WIDTH), (WIDTH,)
    common = {
        "attn_norm": line,
        "post_attention_norm": line,
        "ffn_gate": square,
        "ffn_down": square,
        "ffn_up": square,
    }
    recurrent = {
        "attn_qkv": (3 * HEAD, WIDTH),
        "attn_gate": square,
        "ssm_conv1d": (3 * HEAD, 4),
        "ssm_norm": line,
    }
    recurrent |= {"ssm_beta": (1, WIDTH), "ssm_alpha": (1, WIDTH), "ssm_out": square}
    attention = {"attn_q": (2 * HEAD, WIDTH), "attn_k": square, "attn_v": square, "attn_output": square}
    attention |= {"attn_q_norm": line, "attn_k_norm": line}
    shapes = {
        "token_embd.weight": (Weights(vocabulary, vocabulary_only=True).size, WIDTH),
        "output_norm.weight": line,
    }
    for layer, tensors in enumerate((recurrent, attention)):
        shapes |= {f"blk.{layer}.{name}.weight": shape for name, shape in (common | tensors).items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(name, random.normal(0, 0.5, shape).astype(np.float32))
    writer.add_tensor("blk.0.ssm_dt.bias", np.zeros(1, np.float32))
    writer.add_tensor("blk.0.ssm_a", np.full(1, -0.05, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
