"""The most that torch allocates on one device: the largest of the moments in a training step."""

from functools import lru_cache

from steplint.memory import states
from steplint.memory.activations import FLOAT, MASK, Activations
from steplint.memory.modules import layer_of
from steplint.memory.setup import Head, Loss, Network, Step
from steplint.model.memory import Breakdown

WORKSPACES = 2 * 32 * 2**20  # of cuBLAS, for the forward and the backward thread
TILE = (4_096, 32_768)  # tokens and words, of TRL's tiled loss
CHUNK = 256  # tokens, of its chunked loss


@lru_cache(maxsize=256)
def peak(network: Network, step: Step) -> Breakdown:
    return max(moments(network, step), key=sum)


def moments(network: Network, step: Step) -> list[Breakdown]:
    shape, sharding, activations = network.shape, step.sharding, Activations(network, step)
    weights = states.weights(network, sharding) + _gathered(network, step)
    gradients, buckets = states.gradients(network, sharding), states.buckets(network, sharding)
    optimizer = states.optimizer_states(network, step.optimizer, sharding)
    # The earlier batches of a step leave their gradients.
    earlier = gradients * step.accumulates
    saved, layer = _saved(network, step, activations)
    in_flight = step.batch * activations.in_flight(step.length) + _dequantised(network)
    head = shape.vocabulary * shape.width * network.dtype * _trains_words(network)
    tied = head * (shape.tied and network.head.predicts_words)

    def moment(gradients: float, activations: float = 0, logits: float = 0, scratch: float = 0) -> Breakdown:
        sizes = (weights, gradients + buckets, optimizer + scratch, activations + WORKSPACES, logits)
        return Breakdown(*map(round, sizes))

    recomputed = layer * step.checkpointing + in_flight
    return [
        # The loss.
        moment(earlier, saved + _head_copy(network, step), _logits(network, step, activations.compute)),
        # The backward pass, in the last layer and then in the first. A tied head's gradient waits all along.
        moment(max(earlier + tied, head * network.head.predicts_words), saved + recomputed),
        moment((earlier or gradients - head) + tied, layer + in_flight),
        # The embedding's gradient, which is added to the head's and to the earlier ones.
        moment(gradients + 2 * tied + head * step.accumulates),
        # The optimizer's step.
        moment(gradients, scratch=states.step_scratch(network, step.optimizer, sharding)),
    ]


def _saved(network: Network, step: Step, activations: Activations) -> tuple[float, float]:
    """All that the forward pass leaves, and the largest layer's part without checkpointing."""
    shape, total, largest = network.shape, 0.0, 0.0
    stacks = [(shape.layers, step.length, None), (shape.decoder_layers, step.target_length, step.length)]
    for count, length, keys in stacks[: 1 + bool(shape.decoder_layers)]:
        layer = step.batch * activations.layer(length, keys) + activations.weight_copies(1 + bool(keys))
        tokens = step.batch * length
        total += count * (tokens * shape.width * activations.stream if step.checkpointing else layer)
        total += tokens * (activations.norm() + shape.width * (activations.compute + MASK * shape.drops))
        largest = max(largest, layer)
    return total, largest


def _trains_words(network: Network) -> bool:
    return network.lora is None or bool(network.lora.copied)


def _logits(network: Network, step: Step, compute: int) -> float:
    shape = network.shape
    if not network.head.predicts_words:
        return 0
    tokens = step.batch * (step.target_length if network.head is Head.SEQ2SEQ else step.length)
    if step.loss is Loss.TILED:
        tile = min(tokens, TILE[0]) * TILE[1] * compute
        # The gradients of the hidden states and of the head are summed in float32, and then cast.
        summed = (tokens + shape.vocabulary * _trains_words(network)) * shape.width
        # The head is cast a slice at a time, and the last slice is still held.
        slices = 2 * TILE[1] * shape.width * compute * (network.dtype != compute)
        return tile + slices + summed * (FLOAT + network.dtype * (network.dtype != FLOAT))
    # The log-probabilities, their gradient and the logits' gradient, all in float32.
    each = 3 * FLOAT + compute * shape.caps_logits
    return (min(tokens, CHUNK) if step.loss is Loss.CHUNKED else tokens) * shape.vocabulary * each


def _head_copy(network: Network, step: Step) -> float:
    is_cast = step.autocast and network.dtype == FLOAT and step.loss is not Loss.TILED
    return 2 * network.shape.vocabulary * network.shape.width * (is_cast and network.head.predicts_words)


def _dequantised(network: Network) -> float:
    return 2 * network.shape.width * network.shape.inner if network.quantised else 0


def _gathered(network: Network, step: Step) -> float:
    """With sharded weights: the embeddings, the layer that is running and the next."""
    if step.sharding.stage < 3 or step.sharding.devices == 1:
        return 0
    shape = network.shape
    layer = sum(each.inputs * each.outputs for each in layer_of(shape).linears(1))
    return network.dtype * (shape.vocabulary * shape.width + 2 * layer)
