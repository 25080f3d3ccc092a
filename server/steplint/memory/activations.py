"""What autograd saves in a layer for the backward pass, in bytes for each token.

Read it beside the `forward` methods of transformers, PEFT and bitsandbytes.
"""

from collections.abc import Sequence
from enum import Enum

from steplint.memory.architectures import Norm
from steplint.memory.modules import Linear, is_adapted, layer_of
from steplint.memory.setup import Loss, Network, Step

FLOAT = 4
MASK = 1  # of a dropout


class Kernel(Enum):
    FUSED = "flash, memory-efficient or cuDNN"
    MATH = "what SDPA falls back on, in float32"
    EAGER = "written out in transformers"


class Activations:
    def __init__(self, network: Network, step: Step) -> None:
        self._network, self._step, self._shape = network, step, network.shape
        self._layer, self._trains = layer_of(network.shape), network.lora is None
        self._norm = network.shape.architecture.norm
        self.compute = 2 if step.autocast else network.dtype  # of matrix products
        # Autocast runs LayerNorm in float32.
        self._normed = FLOAT if step.autocast and self._norm is Norm.LAYER else network.dtype
        self.stream = self._normed if network.shape.architecture.is_encoder else network.dtype
        # A batch of one has no padding, unless TRL rounds its length up.
        self._is_masked = step.attention != "flash" and (step.batch > 1 or step.loss is Loss.TILED)
        # A 4-bit layer gives the type that it was given.
        self._projected = self._normed if network.quantised else self.compute

    def layer(self, queries: int, keys: int | None = None) -> float:
        """For one row of `queries` tokens. With `keys`, it also attends to that many of an encoder's."""
        shape, layer = self._shape, self._layer
        norms = shape.architecture.norms
        saved = self._attention(queries, queries, self._kernel())
        saved += queries * (self._feed_forward() + norms * self.norm())
        if keys is not None:
            saved += self._attention(queries, keys, self._kernel(across=True)) + queries * self.norm()
            saved += keys * self.inputs(layer.attention[1:], self._normed, is_saved=True)
        return saved

    def weight_copies(self, attentions: int = 1) -> float:
        """For a whole layer: autocast saves 16-bit copies of float32 weights."""
        network, lora, copied = self._network, self._network.lora, 0
        for linear in self._layer.linears(attentions) if self._step.autocast else ():
            copied += linear.inputs * linear.outputs * (network.dtype == FLOAT and not network.quantised)
            if lora and is_adapted(linear, lora) and lora.dtype == FLOAT:
                copied += lora.rank * (linear.inputs + linear.outputs)
        return 2 * copied

    def norm(self, width: int | None = None, given: int | None = None) -> float:
        if self._norm is Norm.LAYER:
            return self._shape.width * self._normed
        # Its input in float32; and what it scales, if the scale is trained.
        scaled = FLOAT if self._norm is Norm.RMS_FLOAT else given or self._network.dtype
        return (width or self._shape.width) * (FLOAT + scaled * self._trains)

    def inputs(self, linears: Sequence[Linear], given: int, is_saved: bool = False) -> float:
        """Only a trained weight needs its input. `is_saved` says that something else keeps it anyway."""
        lora, width, saved, is_shared = self._network.lora, linears[0].inputs, 0.0, False
        for linear in linears:
            if lora and is_adapted(linear, lora):
                # PEFT casts the input to the adapter's type, except for a 4-bit layer under autocast.
                cast = given if self._network.quantised and self._step.autocast else lora.dtype
                compute = 2 if self._step.autocast else lora.dtype
                is_copy = lora.drops or not given == cast == compute
                saved += width * (compute * is_copy + MASK * lora.drops) + lora.rank * compute
                is_shared |= not is_copy
            elif self._trains:
                saved += width * self.compute * (given != self.compute)
                is_shared |= given == self.compute
        return saved + width * given * (is_shared and not is_saved)

    def _attention(self, queries: int, keys: int, kernel: Kernel) -> float:
        shape, layer = self._shape, self._layer
        wide, narrow = shape.heads * shape.head_width, shape.shared_heads * shape.head_width
        is_fused, compute = kernel is Kernel.FUSED, FLOAT if kernel is Kernel.MATH else self.compute
        # A fused kernel saves its output beside the queries.
        per_query = self.inputs(layer.attention, self._normed) + wide * compute * (1 + is_fused)
        per_query += self.inputs([layer.output], self.compute, is_saved=is_fused)
        per_query += shape.width * MASK * shape.drops
        if shape.architecture.norms_heads:
            per_query += self.norm(wide + narrow, self._projected)
        # Keys and values are repeated for each head, unless the kernel shares them.
        per_key = 2 * (narrow if is_fused and not self._is_masked else wide) * compute
        if is_fused:
            scores = compute * (shape.heads if shape.buckets else self._is_masked)
        else:
            # The softmax in float32, and the weights that the values are multiplied by.
            is_copy = shape.drops_attention or compute != FLOAT
            scores = shape.heads * (FLOAT + compute * is_copy + MASK * shape.drops_attention)
        return queries * per_query + keys * per_key + queries * keys * scores

    def _kernel(self, across: bool = False) -> Kernel:
        shape = self._shape
        if self._step.attention == "eager":
            return Kernel.EAGER
        # No fused kernel shares keys among heads in float32, or takes T5's transposed position bias.
        shares = shape.shared_heads < shape.heads and not self._is_masked and self.compute == FLOAT
        return Kernel.MATH if shares or (shape.buckets and not across) else Kernel.FUSED

    def _feed_forward(self) -> float:
        shape, layer, projected = self._shape, self._layer, self._projected
        result, keeps_result = projected, False
        if shape.activation == "gelu_new":
            # Written out in Python: it saves the input, the tanh and two factors. Autocast widens `pow`.
            result = FLOAT if self._step.autocast else projected
            inner = 3 * result + projected
        else:
            inner, keeps_result = projected, shape.activation == "relu"
        if shape.gated:
            inner += result + projected
        drops_inner = shape.drops and shape.architecture.has_decoder
        is_saved = keeps_result and not shape.gated and not drops_inner
        return (
            self.inputs(layer.expansion, self._normed)
            + shape.inner * (inner + MASK * drops_inner)
            + self.inputs([layer.down], result, is_saved)
            + shape.width * MASK * shape.drops
        )

    def in_flight(self, length: int) -> float:
        """For a row: the gradients that the backward pass holds within a layer, beyond what it has freed."""
        shape = self._shape
        feed_forward = shape.inner * self._projected * (2 if shape.gated else 1)
        scores = 0 if self._kernel() is Kernel.FUSED else FLOAT * shape.heads * length
        return length * (max(feed_forward, scores) + shape.width * self.stream)
