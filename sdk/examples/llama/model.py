"""One rank's shard of a Llama-shaped decoder with random weights, a token at a time.

Attention is split by heads and the MLP by its inner width, so each half of a layer ends in a partial sum. `AddAndNorm`
sums those over the ranks, adds the residual and norms for the next half. That is the only communication.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

EPS = 1e-5

# From a partial sum, the residual and a norm's weight to the normed rows and the new residual.
AddAndNorm = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Sizes:
    layers: int
    hidden: int
    batch: int
    positions: int
    heads: int = 16
    key_heads: int = 8
    vocabulary: int = 4096


def add_and_norm(total: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    residual = total + residual
    return functional.rms_norm(residual, weight.shape, weight, EPS), residual


class Decoder:
    """All shapes are fixed, and the position is a tensor, so a step can be captured in a CUDA graph."""

    def __init__(self, sizes: Sizes, rank: int, ranks: int, device: torch.device, dtype: torch.dtype) -> None:
        if sizes.key_heads % ranks != 0 or sizes.hidden % (2 * sizes.heads) != 0:
            raise ValueError(f"the ranks must divide {sizes.key_heads}, and {2 * sizes.heads} the hidden size.")
        generator = torch.Generator().manual_seed(1)
        self.head_size = sizes.hidden // sizes.heads

        def matrix(rows: int, columns: int, split: int | None = None) -> Tensor:
            """Every rank draws all of it, and keeps its part of the dimension `split`."""
            whole = torch.randn(rows, columns, generator=generator) * columns**-0.5
            return (whole if split is None else whole.chunk(ranks, split)[rank]).to(device, dtype).contiguous()

        def norm_weight() -> Tensor:
            return (1 + 0.1 * torch.randn(sizes.hidden, generator=generator)).to(device, dtype)

        hidden, keys, inner = sizes.hidden, sizes.key_heads * self.head_size, 3 * sizes.hidden
        cache_shape = sizes.batch, sizes.key_heads // ranks, sizes.positions, self.head_size
        self.embedding = matrix(sizes.vocabulary, hidden) * hidden**0.5
        self.first_norm = norm_weight()
        self.layers = [
            {
                "query": matrix(hidden, hidden, 0),
                "key": matrix(keys, hidden, 0),
                "value": matrix(keys, hidden, 0),
                "output": matrix(hidden, hidden, 1),
                "middle_norm": norm_weight(),
                "gate_and_up": torch.cat([matrix(inner, hidden, 0), matrix(inner, hidden, 0)]),
                "down": matrix(hidden, inner, 1),
                "next_norm": norm_weight(),
                "keys": torch.zeros(cache_shape, device=device, dtype=dtype),
                "values": torch.zeros(cache_shape, device=device, dtype=dtype),
            }
            for _ in range(sizes.layers)
        ]
        self.head = matrix(sizes.vocabulary, hidden)
        self.all_positions = torch.arange(sizes.positions, device=device)
        frequencies = 10000 ** -(torch.arange(0, self.head_size, 2, device=device) / self.head_size)
        angles = torch.outer(self.all_positions, frequencies).repeat(1, 2)
        self.cosines, self.sines = angles.cos().to(dtype), angles.sin().to(dtype)

    def step(self, tokens: Tensor, position: Tensor, join: AddAndNorm) -> Tensor:
        """The logits that follow one token of each sequence. `position` has one element."""
        cosine, sine = self.cosines[position], self.sines[position]
        is_seen = (self.all_positions <= position)[None]

        def heads_of(rows: Tensor, weight: Tensor) -> Tensor:
            return functional.linear(rows, weight).view(len(tokens), -1, 1, self.head_size)

        def rotated(heads: Tensor) -> Tensor:
            first, second = heads.chunk(2, -1)
            return heads * cosine + torch.cat([-second, first], -1) * sine

        residual = self.embedding[tokens]
        rows = functional.rms_norm(residual, self.first_norm.shape, self.first_norm, EPS)
        for layer in self.layers:
            layer["keys"].index_copy_(2, position, rotated(heads_of(rows, layer["key"])))
            layer["values"].index_copy_(2, position, heads_of(rows, layer["value"]))
            query = rotated(heads_of(rows, layer["query"]))
            mixed = functional.scaled_dot_product_attention(
                query, layer["keys"], layer["values"], is_seen, enable_gqa=True
            )
            rows, residual = join(functional.linear(mixed.flatten(1), layer["output"]), residual, layer["middle_norm"])
            gate, up = functional.linear(rows, layer["gate_and_up"]).chunk(2, -1)
            rows, residual = join(
                functional.linear(functional.silu(gate) * up, layer["down"]), residual, layer["next_norm"]
            )
        return functional.linear(rows, self.head)
