"""Write an encoder as an int8 ONNX graph whose output does not depend on the batch.

ONNX Runtime's dynamic quantisation takes each activation's range from the whole batch. Here the
ranges are fixed by calibration, and sentences are batched by exact length, with no padding.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from training.encoder import Encoder, Linear
from training.fitting import Batch
from whyrec.text.outputs import OUTPUTS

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

    def quantised(self, x: str, layer: Linear) -> tuple:
        low, high = self.ranges[layer]
        scale = np.float32((high - low) / 255)
        zero = np.uint8(round(-low / scale))
        weight_scale = layer.weight.abs().amax(1) / WEIGHT_LIMIT
        weight = (layer.weight / weight_scale[:, None]).round().T.contiguous().to(torch.int8)
        return self.add("QuantizeLinear", x, scale, zero), weight, scale, weight_scale, zero

    def linear(self, x: str, layer: Linear) -> str:
        inputs = self.quantised(x, layer)
        return self.add("com.microsoft:MatMulIntegerToFloat", *inputs, "", layer.bias)

    def attention(self, x: str, layer: Linear, heads: int) -> str:
        x, weight, scale, weight_scale, zero = self.quantised(x, layer)
        inputs = x, weight, layer.bias, scale, weight_scale, "", zero
        return self.add("com.microsoft:QAttention", *inputs, num_heads=heads)

    def norm(self, x: str, skip: str, layer: nn.LayerNorm) -> str:
        inputs = self.add("Add", x, skip), layer.weight, layer.bias
        return self.add("LayerNormalization", *inputs, epsilon=layer.eps)


@torch.no_grad()
def activation_ranges(
    encoder: Encoder, batches: list[Batch]
) -> dict[nn.Module, tuple[float, float]]:
    """The range of each linear layer's input, less its rarest extremes."""
    seen: dict[nn.Module, list[Tensor]] = {
        m: [] for m in encoder.modules() if isinstance(m, Linear)
    }
    hooks = [m.register_forward_pre_hook(lambda m, x: seen[m].append(x[0].flatten())) for m in seen]
    for *given, _ in batches:
        encoder(*given)
    for hook in hooks:
        hook.remove()
    shares = CLIPPED_SHARE, 1 - CLIPPED_SHARE
    return {m: tuple(np.quantile(torch.cat(x).numpy(), shares)) for m, x in seen.items()}


@torch.no_grad()
def export(encoder: Encoder, calibration: list[Batch], path: Path) -> None:
    graph = Graph(activation_ranges(encoder, calibration))
    table = encoder.vectors_of(torch.arange(len(encoder.words)))
    scale = table.abs().amax(1, keepdim=True) / WEIGHT_LIMIT
    words = graph.add("Gather", (table / scale).round().to(torch.int8), "ids")
    x = graph.add(
        "Mul", graph.add("Cast", words, to=TensorProto.FLOAT), graph.add("Gather", scale, "ids")
    )
    cases = torch.stack([torch.zeros_like(encoder.capital), encoder.capital])
    x = graph.add("Add", x, graph.add("Gather", cases, "capitals"))
    places = graph.add("Slice", encoder.places, [0], graph.add("Shape", "ids", start=1), [0])
    x = graph.norm(x, places, encoder.norm)
    for layer in encoder.layers:
        attended = graph.linear(graph.attention(x, layer.project, layer.heads), layer.merge)
        x = graph.norm(attended, x, layer.attended_norm)
        wide = graph.add("com.microsoft:Gelu", graph.linear(x, layer.widen))
        x = graph.norm(graph.linear(wide, layer.narrow), x, layer.output_norm)
    logits = graph.linear(x, encoder.head)
    proto = helper.make_graph(
        graph.nodes,
        "tagger",
        [
            helper.make_tensor_value_info(name, TensorProto.INT32, ["sentences", "tokens"])
            for name in ("ids", "capitals")
        ],
        [
            helper.make_tensor_value_info(
                logits, TensorProto.FLOAT, ["sentences", "tokens", OUTPUTS]
            )
        ],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(proto, opset_imports=opsets, ir_version=9), path)
