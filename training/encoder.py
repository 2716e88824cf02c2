"""The encoder that ships: a MiniLM's lower layers, written out so that they can be narrowed."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from whyrec.text.outputs import OUTPUTS, WINDOW

ENGLISH_BASE = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
POSITIONS = WINDOW + 2
HEAD_WIDTH = 32


class _Product(torch.autograd.Function):
    """A linear layer through NumPy, whose BLAS is a quarter faster than PyTorch's on AMD cores."""

    @staticmethod
    def forward(context, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return torch.from_numpy(x.numpy() @ weight.numpy().T).add_(bias)

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight, outer = (t.detach().numpy() for t in (*context.saved_tensors, gradient))
        return torch.from_numpy(outer @ weight), torch.from_numpy(outer.T @ x), gradient.sum(0)


class Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(t.detach().float().clone().contiguous()) for t in (weight, bias)
        )

    def forward(self, x: Tensor) -> Tensor:
        return _Product.apply(x.flatten(0, -2), self.weight, self.bias).unflatten(0, x.shape[:-1])


class Layer(nn.Module):
    def __init__(self, source: nn.Module) -> None:
        super().__init__()
        parts = source.attention.self.query, source.attention.self.key, source.attention.self.value
        self.project = Linear(
            *(torch.cat([getattr(p, n) for p in parts]) for n in ("weight", "bias"))
        )
        self.merge, self.widen, self.narrow = (
            Linear(part.dense.weight, part.dense.bias)
            for part in (source.attention.output, source.intermediate, source.output)
        )
        self.attended_norm = source.attention.output.LayerNorm
        self.output_norm = source.output.LayerNorm

    @property
    def heads(self) -> int:
        return self.merge.weight.shape[1] // HEAD_WIDTH

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        projected = self.project(x).unflatten(-1, (3, self.heads, HEAD_WIDTH))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, visible)
        x = self.attended_norm(x + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.output_norm(x + self.narrow(functional.gelu(self.widen(x))))


class Encoder(nn.Module):
    """`pieces` are the base model's rows that are kept. `priors` has a few numbers for each."""

    def __init__(self, base: str, layers: int, pieces: Tensor, priors: Tensor) -> None:
        super().__init__()
        source = AutoModel.from_pretrained(base)
        embeddings, width = source.embeddings, source.config.hidden_size
        # Frozen, so that words which training never saw stay near the ones that it did.
        self.register_buffer("words", embeddings.word_embeddings.weight.detach()[pieces])
        self.register_buffer("priors", priors)
        self.prior_axes = nn.Parameter(0.2 * self.words.std() * torch.randn(priors.shape[1], width))
        self.capital = nn.Parameter(torch.zeros(width))
        places = embeddings.position_embeddings.weight[:POSITIONS]
        self.places = nn.Parameter((places + embeddings.token_type_embeddings.weight[0]).detach())
        self.norm = embeddings.LayerNorm
        self.layers = nn.ModuleList(map(Layer, source.encoder.layer[:layers]))
        self.head = Linear(0.02 * torch.randn(OUTPUTS, width), torch.zeros(OUTPUTS))

    def vectors_of(self, ids: Tensor) -> Tensor:
        return self.words[ids] + self.priors[ids] @ self.prior_axes

    def forward(self, ids: Tensor, capitals: Tensor, places: Tensor) -> Tensor:
        """A row holds several sentences. Each starts at place 0, and sees only itself."""
        sentence = (places == 0).cumsum(1)
        visible = (sentence[:, :, None] == sentence[:, None, :])[:, None]
        x = self.vectors_of(ids) + capitals[..., None] * self.capital
        x = self.norm(x + functional.embedding(places, self.places))
        for layer in self.layers:
            x = layer(x, visible)
        return self.head(functional.dropout(x, 0.1, self.training))
