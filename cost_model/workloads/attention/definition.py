"""What attention computes: its sizes, layouts, operands and numpy reference."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cost_model.dtypes import size_of
from cost_model.limits import MAX_ELEMENTS, MAX_SCORES
from cost_model.numeric import ceil_div
from cost_model.schema import Count, omitted
from cost_model.workloads.base import Operator, Work
from cost_model.workloads.reference import Reference
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.views import Axes

BATCH, KV_HEAD, HEAD, QUERY, KEY = range(5)
"""The axes of the view. `HEAD` counts the query heads that share one KV head."""
MLA_DIMS = (576, 512)
L0_SIDE = 128
"""Keys, and columns of a head, in one Mmad. Two such blocks of a 16-bit type fill L0B."""
_DECODE_QUERIES = 16
"""Up to this many new tokens in a sequence, as in speculative decoding, count as decode."""


def _layout(value: Any) -> Any:
    """BSH is BSND with its last two axes merged."""
    return value.strip().upper().replace("BSH", "BSND") if isinstance(value, str) else value


class AttentionDefinition(Operator):
    """The part of `Attention` that its lowering and its search space read."""

    op: Literal["attention"]
    batch: Count = Field(1, description="Sequences.")
    heads: Count = Field(description="The number of query heads.")
    kv_heads: Count | None = omitted("The number of K and V heads. Default: `heads`.")
    q_len: Count = Field(description="The number of queries in each sequence. It is 1 for decode.")
    kv_len: Count = Field(description="The number of keys in each sequence.")
    head_dim: Count
    v_head_dim: Count | None = omitted(
        "The head size of V. Default: `head_dim`. For MLA, `head_dim` is 576 and this is 512."
    )
    causal: bool = Field(
        False, description="Use a causal mask, in which the last query attends to the last key."
    )
    page_size: Count | None = omitted("The number of keys in one page of a paged KV cache.")
    layout: Annotated[Literal["BNSD", "BSND", "TND"], BeforeValidator(_layout)] = "BNSD"
    v_in_k: bool | None = omitted(
        "V is the first columns of K. By default, this is true only for head sizes of 576 and 512."
    )

    family = "attention"

    @model_validator(mode="after")
    def _check_attention(self) -> Self:
        if self.heads % self.key_heads:
            fewer = self.heads // self.key_heads * self.key_heads
            nearest = " or ".join(str(n) for n in (fewer, fewer + self.key_heads) if n)
            raise ValueError(
                f"heads is {self.heads}, which is not a multiple of kv_heads {self.kv_heads}; "
                f"use {nearest}"
            )
        if self.v_in_k and self.value_dim > self.head_dim:
            raise ValueError(
                f"v_head_dim is {self.value_dim}, but V is a part of K; use at most {self.head_dim}"
            )
        if (largest := max(each.elements for each in self.tensors())) > MAX_ELEMENTS:
            raise ValueError(f"an operand has {largest} elements; the limit is {MAX_ELEMENTS}")
        if (scores := self.batch * self.heads * self.q_len * self.kv_len) > MAX_SCORES:
            raise ValueError(
                f"batch x heads x q_len x kv_len is {scores}; the limit is {MAX_SCORES}"
            )
        return self

    @property
    def key_heads(self) -> int:
        return self.kv_heads or self.heads

    @property
    def group(self) -> int:
        """The query heads that share one KV head."""
        return self.heads // self.key_heads

    @property
    def value_dim(self) -> int:
        return self.v_head_dim or self.head_dim

    @property
    def shares_kv(self) -> bool:
        """Whether V is the first columns of K."""
        if self.v_in_k is None:
            return (self.head_dim, self.value_dim) == MLA_DIMS
        return self.v_in_k

    @property
    def parts(self) -> dict[str, int]:
        """The widths of the tensors of Q and of K, by the suffix of their names.

        The vendor's MLA operators take the columns beyond V as separate tensors.
        """
        if self.shares_kv and self.head_dim > self.value_dim:
            return {"": self.value_dim, "_rope": self.head_dim - self.value_dim}
        return {"": self.head_dim}

    @property
    def takes_heads_first(self) -> bool:
        """Whether a block takes all heads of a token before the next token, as the vendor's
        MLA does.
        """
        return self.shares_kv and self.group > 1

    @property
    def is_wide(self) -> bool:
        """Whether a head of V takes more than one Mmad."""
        return self.value_dim > L0_SIDE

    @property
    def is_decode(self) -> bool:
        return self.q_len <= _DECODE_QUERIES

    @property
    def is_masked(self) -> bool:
        """Whether the causal mask applies. A single query sees every key, even with `causal`."""
        return self.causal and self.q_len > 1

    @property
    def result_dtype(self) -> str:
        return self.dtype if size_of(self.dtype) > 1 else "float16"

    def default_view(self) -> Axes:
        return self.batch, self.key_heads, self.group, self.q_len, self.kv_len

    def reduced_axes(self, view: Axes) -> Axes:
        return (KEY,)

    def kind(self) -> str:
        traits = {
            "MLA": self.shares_kv,
            "wide-head": self.is_wide and not self.shares_kv,
            "decode": self.is_decode,
            "paged": self.page_size is not None,
            self.dtype: self.dtype not in ("float16", "bfloat16"),
        }
        return " ".join([*(name for name, has in traits.items() if has), self.family])

    def on_cube(self) -> bool:
        return True

    def tiling_keys(self) -> set[str]:
        return {
            *("block_q", "block_kv", "pipeline_depth"),
            *("cores", "reduce_splits", "core_order", "l2_bypass"),
        }

    def work(self, operand_bytes: float) -> Work:
        """The scores that a causal mask hides do not count."""
        pairs = self.q_len * self.kv_len
        if self.causal:
            queries = min(self.q_len, self.kv_len)
            pairs = queries * self.kv_len - queries * (queries - 1) // 2
        columns = self.head_dim + self.value_dim
        return Work(2.0 * self.batch * self.heads * pairs * columns, "flops")

    def tensors(self) -> list[Tensor]:
        """Every shape is [batch or page, head, token, column]. The layout sets the strides."""
        batch, pages = self.batch, ceil_div(self.kv_len, self.page_size or self.kv_len)
        cache = (batch * pages, self.key_heads, self.page_size or self.kv_len)
        queries = (batch, self.heads, self.q_len)
        value = self._tensor("v", self.dtype, (*cache, self.value_dim))
        table = dense("block_table", "int32", "input", (batch, pages))
        out = self._tensor("out", self.result_dtype, (*queries, self.value_dim))
        return [
            *(
                self._tensor(name + part, self.dtype, (*shape, width))
                for part, width in self.parts.items()
                for name, shape in (("q", queries), ("k", cache))
            ),
            *([] if self.shares_kv else [value]),
            *([table] if self.page_size else []),
            out._replace(role="output"),
        ]

    def _tensor(self, name: str, dtype: str, shape: Axes) -> Tensor:
        if self.layout == "BNSD":
            return dense(name, dtype, "input", shape)
        _, heads, tokens, columns = shape
        strides = (tokens * heads * columns, columns, heads * columns, 1)
        return Tensor(name, dtype, "input", shape, strides)

    def reference(self) -> Reference:
        def rows_of(cache: str) -> str:
            if self.page_size:
                joined = f"{self.batch}, {self.key_heads}, -1, {cache}.shape[-1]"
                cache = f"{cache}[block_table_in].swapaxes(1, 2).reshape({joined})"
            return f"{cache}[:, :, :{self.kv_len}].astype(float).repeat({self.group}, axis=1)"

        lengths = f"{self.q_len}, {self.kv_len}, {self.kv_len - self.q_len}"
        values = rows_of("k_in" if self.shares_kv else "v_in")
        products = (f"q{part}_in @ {rows_of(f'k{part}_in')}.swapaxes(2, 3)" for part in self.parts)
        lines = [
            f"scores = ({' + '.join(products)}) / np.sqrt({self.head_dim})",
            *([f"scores = np.where(np.tri({lengths}) > 0, scores, -1e30)"] * self.causal),
            "weights = np.exp(scores - scores.max(axis=-1, keepdims=True))",
            f"out_out = weights / weights.sum(axis=-1, keepdims=True) @ {values}",
        ]
        return Reference.computing(self.tensors(), lines)
