"""A model's modules and their parameters, as the classes of transformers and PEFT make them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from steplint.memory.architectures import Norm, Shape
from steplint.memory.setup import Head, Lora, Network


class Linear(NamedTuple):
    name: str
    inputs: int
    outputs: int
    bias: bool


class Layer(NamedTuple):
    """Modules in one list take the same input."""

    attention: tuple[Linear, ...]
    output: Linear
    expansion: tuple[Linear, ...]
    down: Linear

    def linears(self, attentions: int) -> tuple[Linear, ...]:
        return (*(*self.attention, self.output) * attentions, *self.expansion, self.down)


class Tensors(NamedTuple):
    """Parameters of one shape and kind."""

    number: int
    rows: int
    columns: int
    bytes_each: float
    trains: bool
    is_embedding: bool = False

    @property
    def parameters(self) -> int:
        return self.number * self.rows * self.columns

    @property
    def size(self) -> float:
        return self.parameters * self.bytes_each


@lru_cache(maxsize=32)
def layer_of(shape: Shape) -> Layer:
    names, width, inner = shape.architecture.projections, shape.width, shape.inner
    queries, keys = shape.heads * shape.head_width, shape.shared_heads * shape.head_width

    def fused(inputs: int, *parts: tuple[str, int]) -> tuple[Linear, ...]:
        sizes = {name: sum(size for each, size in parts if each == name) for name, _ in parts}
        return tuple(Linear(name, inputs, size, name in shape.biased) for name, size in sizes.items())

    up = names.up + "_1" * (shape.gated and shape.architecture.has_decoder)
    return Layer(
        fused(width, (names.query, queries), (names.key, keys), (names.value, keys)),
        fused(queries, (names.output, width))[0],
        fused(width, *[(names.gate, inner)] * shape.gated, (up, inner)),
        fused(inner, (names.down, width))[0],
    )


def is_adapted(linear: Linear, lora: Lora | None) -> bool:
    return lora is not None and (lora.targets is None or _matches(linear.name, lora.targets))


def _matches(name: str, targets: tuple[str, ...]) -> bool:
    return any(f".{name}".endswith(f".{target}") for target in targets)


@lru_cache(maxsize=32)
def tensors_of(network: Network) -> tuple[Tensors, ...]:
    return tuple(each for each in (*_body(network), *_ends(network)) if each.parameters)


def parameters(network: Network) -> int:
    return sum(each.parameters for each in tensors_of(network))


def trainable_parameters(network: Network) -> int:
    return sum(each.parameters for each in tensors_of(network) if each.trains)


def _body(network: Network) -> Iterator[Tensors]:
    shape, dtype, lora = network.shape, network.dtype, network.lora
    kind, layer, trains = shape.architecture, layer_of(shape), lora is None
    for count, attentions in ((shape.layers, 1), (shape.decoder_layers, 2)):
        for linear in layer.linears(attentions) if count else ():
            yield from _linear(network, linear, count, network.quantised)
        # Besides the layers' own, each stack has a norm at one end.
        norms = count * (kind.norms + attentions - 1) + bool(count)
        yield Tensors(norms * (2 if kind.norm is Norm.LAYER else 1), 1, shape.width, dtype, trains)
        yield Tensors(2 * count * kind.norms_heads, 1, shape.head_width, dtype, trains)
        yield Tensors(bool(count), shape.buckets, shape.heads, dtype, trains)
    yield Tensors(1, shape.positions, shape.width, dtype, trains, is_embedding=True)


def _linear(network: Network, linear: Linear, count: int, quantised: float | None) -> Iterator[Tensors]:
    lora = network.lora
    yield Tensors(count, linear.outputs, linear.inputs, quantised or network.dtype, lora is None)
    yield Tensors(count * linear.bias, 1, linear.outputs, network.dtype, lora is None)
    if lora and is_adapted(linear, lora):
        yield Tensors(count, lora.rank, linear.inputs, lora.dtype, True)
        yield Tensors(count, linear.outputs, lora.rank, lora.dtype, True)


def _ends(network: Network) -> Iterator[Tensors]:
    """The embedding and the head."""
    shape, head, dtype, lora = network.shape, network.head, network.dtype, network.lora
    kind, width, trains = shape.architecture, shape.width, lora is None
    words = Tensors(1, shape.vocabulary, width, dtype, trains, is_embedding=True)
    yield words
    if head.predicts_words and not shape.tied:
        yield words._replace(is_embedding=False)
    for name in lora.copied if lora else ():
        yield words._replace(trains=True, is_embedding=name != "lm_head")
    if head is Head.MASKED:
        yield from _linear(network, Linear("dense", width, width, True), 1, None)
        yield Tensors(2, 1, width, dtype, trains)
        yield Tensors(1, 1, shape.vocabulary, dtype, trains)
    if head.predicts_words:
        return
    is_biased = kind.is_encoder or head is not Head.SEQUENCE
    classifier = [Linear("classifier", width, network.labels, is_biased)]
    if head is Head.SEQUENCE and kind.has_pooler:
        yield from _linear(network, Linear("pooler.dense", width, width, True), 1, None)
    elif head is Head.SEQUENCE and kind.is_encoder:
        classifier.append(Linear("pre_classifier", width, width, True))
    for linear in classifier:
        if lora and lora.trains_head:
            copy = tuple(_linear(network._replace(lora=None), linear, 1, None))
            yield from (*copy, *(each._replace(trains=False) for each in copy))
        else:
            yield from _linear(network, linear, 1, None)
