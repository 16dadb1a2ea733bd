"""The layers of a BERT, RoBERTa or DeBERTa model as an ONNX graph that multiplies in eight bits.

ONNX Runtime's quick kernel rounds all of its input on one scale, which a few huge values would spoil. So each
token is rotated first, which spreads those values out, and is scaled by itself. The weights undo the rotation.
"""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, helper, numpy_helper

_RUNTIME = "com.microsoft"  # ONNX Runtime's own operators
_ROTATION = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / 32**0.5).astype(np.float32)  # Hadamard's
_INLINE = 1024  # values; a larger tensor goes into the weights file at once
Read = Callable[[str], np.ndarray]


def write_graph(read: Read, config: dict[str, Any], target: Path, *, adaptable: bool) -> None:
    """From a text's summed embeddings to its last states. An adaptable graph takes a low-rank adapter too."""
    with target.with_suffix(".weights").open("wb") as weights:
        onnx.save(_Graph(read, config, weights, adaptable).build(), target)


class _Graph:
    def __init__(self, read: Read, config: dict[str, Any], weights: BinaryIO, adaptable: bool) -> None:
        self._read, self._config, self._weights, self._adaptable = read, config, weights, adaptable
        self._heads: int = config["num_attention_heads"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._evened: dict[str, tuple[str, str]] = {}

    def build(self) -> onnx.ModelProto:
        x = self._norm(self._input("vectors", TensorProto.FLOAT, 3), "embeddings.LayerNorm")
        for name in (f"encoder.layer.{layer}" for layer in range(self._config["num_hidden_layers"])):
            x = self._join(x, self._attend(x, f"{name}.attention.self"), f"{name}.attention.output")
            x = self._join(
                x, self._node("Gelu", self._linear(x, f"{name}.intermediate.dense")), f"{name}.output"
            )
        outputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", [*self._inputs.values()], outputs, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, ir_version=10, opset_imports=versions)

    def _join(self, x: str, change: str, name: str) -> str:
        return self._norm(self._node("Add", x, self._linear(change, f"{name}.dense")), f"{name}.LayerNorm")

    def _norm(self, x: str, name: str) -> str:
        return self._node("LayerNormalization", x, *self._pair(name), epsilon=self._config["layer_norm_eps"])

    def _attend(self, x: str, name: str) -> str:
        parts = [self._linear(x, f"{name}.{part}") for part in ("query", "key", "value")]
        scale = (self._config["hidden_size"] / self._heads) ** -0.5
        if self._config.get("relative_attention"):
            scale /= 3**0.5
            ahead = self._by_distance(parts[0], f"{name}.key", "ahead", scale)
            behind = self._by_distance(parts[1], f"{name}.query", "behind", scale)
            parts += ["", "", self._node("Add", ahead, self._node("Transpose", behind, perm=[0, 1, 3, 2]))]
        return self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=self._heads, scale=scale)

    def _by_distance(self, x: str, name: str, pairs: str, scale: float) -> str:
        """DeBERTa's score of each token for its distance from each other one."""
        table = self._read("encoder.rel_embeddings.weight")
        (gain, shift), (weight, bias) = self._pair("encoder.LayerNorm"), self._pair(name)
        table = (table - table.mean(1, keepdims=True)) / table.std(1, keepdims=True) * gain + shift
        table = ((table @ weight.T + bias) * scale).reshape(len(table), self._heads, -1).swapaxes(0, 1)
        used = self._node("Gather", table, self._input("distances", TensorProto.INT64, 1), axis=1)
        heads = self._node(
            "Transpose", self._reshape(x, 1, -1, self._heads, table.shape[2]), perm=[0, 2, 1, 3]
        )
        scores = self._node("FusedMatMul", heads, used, domain=_RUNTIME, transB=1)
        return self._node("GatherElements", scores, self._input(pairs, TensorProto.INT32, 4), axis=3)

    def _linear(self, x: str, name: str) -> str:
        weight, bias = self._pair(name)
        evened, sizes = self._even(x, weight.shape[1])
        weight = (weight.reshape(-1, len(_ROTATION)) @ _ROTATION).reshape(weight.shape).T
        # A processor without VNNI adds neighbouring products in 16 bits, so each pair's sum must fit too.
        steps = (np.maximum(abs(weight).max(0), abs(weight[::2] + weight[1::2]).max(0)) + 1e-9) / 127
        rounded = np.round(weight / steps).astype(np.int8)
        product = self._node("DynamicQuantizeMatMul", evened, rounded, steps, domain=_RUNTIME)
        y = self._node("Add", self._node("Mul", product, sizes), bias)
        if not self._adaptable:
            return y
        for part, shape in (("down", (len(weight), 1)), ("up", (1, len(bias)))):
            unless_given = self._constant(np.zeros(shape, np.float32), f"{name}.{part}")
            x = self._node("MatMul", x, self._input(unless_given, TensorProto.FLOAT, 2))
        return self._node("Add", y, x)

    def _even(self, x: str, width: int) -> tuple[str, str]:
        """Each token rotated and divided by its size, and the sizes."""
        if x not in self._evened:
            blocks = self._node("MatMul", self._reshape(x, -1, len(_ROTATION)), _ROTATION)
            rotated = self._reshape(blocks, 1, -1, width)
            sizes = self._node("ReduceMax", self._node("Abs", rotated), np.array([2], np.int64))
            sizes = self._node("Add", sizes, np.array(1e-9, np.float32))
            self._evened[x] = self._node("Div", rotated, sizes), sizes
        return self._evened[x]

    def _reshape(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, np.array(shape, np.int64))

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _input(self, name: str, kind: int, dimensions: int) -> str:
        self._inputs[name] = helper.make_tensor_value_info(name, kind, [None] * dimensions)
        return name

    def _node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(
            helper.make_node(operator, names, [output := f"n{len(self._nodes)}"], **attributes)
        )
        return output

    def _constant(self, values: np.ndarray, name: str = "") -> str:
        tensor = numpy_helper.from_array(values, name or f"c{len(self._constants)}")
        if values.size > _INLINE:
            file = self._weights
            external_data_helper.set_external_data(tensor, Path(file.name).name, file.tell(), values.nbytes)
            file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
            tensor = TensorProto.FromString(tensor.SerializeToString())  # only a copy lets go of the memory
        self._constants.append(tensor)
        return tensor.name
