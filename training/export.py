"""Write the student as an int8 ONNX graph whose output does not depend on the batch.

ONNX Runtime's dynamic quantisation takes each activation's range from the whole batch. Here the
ranges are fixed by calibration, and sentences are batched by exact length, with no padding.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from training.fitting import OUTPUTS
from training.student import Student

# Processors without VNNI add pairs of products in 16 bits, which 7-bit weights cannot overflow.
WEIGHT_LIMIT = 63
CLIPPED_SHARE = 2e-5


class Graph:
    def __init__(self, ranges: dict[nn.Module, tuple[float, float]]) -> None:
        self.ranges = ranges
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: object, **attributes: object) -> str:
        domain, _, name = operator.rpartition(":")
        output = f"value{len(self.nodes)}"
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(name, names, [output], domain=domain, **attributes))
        return output

    def constant(self, value: object) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def quantised(self, x: str, layer: nn.Linear) -> tuple:
        low, high = self.ranges[layer]
        scale = np.float32((high - low) / 255)
        zero = np.uint8(round(-low / scale))
        weight_scale = layer.weight.abs().amax(1) / WEIGHT_LIMIT
        weight = (layer.weight / weight_scale[:, None]).round().T.contiguous().to(torch.int8)
        return self.add("QuantizeLinear", x, scale, zero), weight, scale, weight_scale, zero

    def linear(self, x: str, layer: nn.Linear) -> str:
        inputs = self.quantised(x, layer)
        return self.add("com.microsoft:MatMulIntegerToFloat", *inputs, "", layer.bias)

    def attention(self, x: str, layer: nn.Linear, heads: int) -> str:
        x, weight, scale, weight_scale, zero = self.quantised(x, layer)
        inputs = x, weight, layer.bias, scale, weight_scale, "", zero
        return self.add("com.microsoft:QAttention", *inputs, num_heads=heads)

    def norm(self, x: str, skip: str, layer: nn.LayerNorm) -> str:
        inputs = self.add("Add", x, skip), layer.weight, layer.bias
        return self.add("LayerNormalization", *inputs, epsilon=layer.eps)


@torch.no_grad()
def calibrate(student: Student, batches: list[Tensor]) -> dict[nn.Module, tuple[float, float]]:
    """The range of each linear layer's input, less its rarest extremes."""
    seen: dict[nn.Module, list[Tensor]] = {
        m: [] for m in student.modules() if isinstance(m, nn.Linear)
    }
    hooks = [m.register_forward_pre_hook(lambda m, x: seen[m].append(x[0].flatten())) for m in seen]
    for batch in batches:
        student(batch)
    for hook in hooks:
        hook.remove()
    shares = CLIPPED_SHARE, 1 - CLIPPED_SHARE
    return {m: tuple(np.quantile(torch.cat(x).numpy(), shares)) for m, x in seen.items()}


@torch.no_grad()
def export(student: Student, calibration: list[Tensor], path: Path) -> None:
    graph = Graph(calibrate(student, calibration))
    scale = student.words.weight.abs().amax(1, keepdim=True) / 127
    words = graph.add("Gather", (student.words.weight / scale).round().to(torch.int8), "ids")
    x = graph.add(
        "Mul", graph.add("Cast", words, to=TensorProto.FLOAT), graph.add("Gather", scale, "ids")
    )
    places = graph.add("Slice", student.places, [0], graph.add("Shape", "ids", start=1), [0])
    x = graph.norm(x, places, student.norm)
    for layer in student.layers:
        attended = graph.linear(graph.attention(x, layer.project, layer.heads), layer.merge)
        x = graph.norm(attended, x, layer.attended_norm)
        wide = graph.add("com.microsoft:Gelu", graph.linear(x, layer.widen))
        x = graph.norm(graph.linear(wide, layer.narrow), x, layer.output_norm)
    logits = graph.linear(x, student.head)
    proto = helper.make_graph(
        graph.nodes,
        "tagger",
        [helper.make_tensor_value_info("ids", TensorProto.INT32, ["sentences", "tokens"])],
        [
            helper.make_tensor_value_info(
                logits, TensorProto.FLOAT, ["sentences", "tokens", OUTPUTS]
            )
        ],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(proto, opset_imports=opsets, ir_version=9), path)
