"""The small encoder that ships: the lower layers of MiniLM, narrowed, with a tagging head."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from training.fitting import OUTPUTS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
POSITIONS = 66
HEAD_WIDTH = 32


class Layer(nn.Module):
    """A BERT layer, written out so that it can be narrowed and exported node by node."""

    def __init__(self, source: nn.Module) -> None:
        super().__init__()
        parts = source.attention.self.query, source.attention.self.key, source.attention.self.value
        self.project = _linear(
            *(torch.cat([getattr(p, n) for p in parts]) for n in ("weight", "bias"))
        )
        self.merge = source.attention.output.dense
        self.attended_norm = source.attention.output.LayerNorm
        self.widen, self.narrow = source.intermediate.dense, source.output.dense
        self.output_norm = source.output.LayerNorm

    @property
    def heads(self) -> int:
        return self.merge.in_features // HEAD_WIDTH

    def forward(self, x: Tensor) -> Tensor:
        projected = self.project(x).unflatten(-1, (3, self.heads, HEAD_WIDTH))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        x = self.attended_norm(x + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.output_norm(x + self.narrow(functional.gelu(self.widen(x))))

    def keep(self, heads: Tensor, units: Tensor) -> None:
        """Remove every attention head and feed-forward unit but these."""
        columns = (heads[:, None] * HEAD_WIDTH + torch.arange(HEAD_WIDTH)).flatten()
        rows = torch.cat([columns + part * self.merge.in_features for part in range(3)])
        self.project = _linear(self.project.weight[rows], self.project.bias[rows])
        self.merge = _linear(self.merge.weight[:, columns], self.merge.bias)
        self.widen = _linear(self.widen.weight[units], self.widen.bias[units])
        self.narrow = _linear(self.narrow.weight[:, units], self.narrow.bias)


class Student(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        source = AutoModel.from_pretrained(BASE)
        embeddings = source.embeddings
        # Frozen, so that words which training never saw stay near the ones that it did.
        self.words = embeddings.word_embeddings.requires_grad_(False)
        places = embeddings.position_embeddings.weight[:POSITIONS]
        self.places = nn.Parameter((places + embeddings.token_type_embeddings.weight[0]).detach())
        self.norm = embeddings.LayerNorm
        self.layers = nn.Sequential(*map(Layer, source.encoder.layer[:layers]))
        self.head = nn.Linear(source.config.hidden_size, OUTPUTS)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.layers(self.norm(self.words(ids) + self.places[: ids.shape[1]])))


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.weight, layer.bias = (nn.Parameter(t.detach().clone()) for t in (weight, bias))
    return layer
