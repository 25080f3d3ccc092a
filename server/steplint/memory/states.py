"""What lasts from step to step: weights, gradients and the optimizer's states, on a device and on disk."""

from steplint.memory.modules import Tensors, tensors_of, trainable_parameters
from steplint.memory.setup import Network, Optimizer, Sharding

MIN_8_BIT_SIZE = 4_096  # bitsandbytes keeps smaller tensors' states in 32 bits
BLOCK_8_BIT = 256  # states that share a float32 scale

# On disk: a tensor's line in safetensors, its entry in a pickled archive, and the Trainer's other files.
HEADER_BYTES = 130
ENTRY_BYTES = 280
SMALL_FILES = 30_000

_ADAM = Optimizer(2)
_ADAM_8_BIT = Optimizer(2, eight_bit=True)
OPTIMIZERS = {
    **dict.fromkeys(("adamw_torch_fused", "adamw_apex_fused", "adamw_hf"), _ADAM),
    "adamw_torch": Optimizer(2, scratch=1),  # the root of every second moment at once
    **dict.fromkeys(("adamw_8bit", "adamw_bnb_8bit"), _ADAM_8_BIT),
    "paged_adamw_8bit": _ADAM_8_BIT._replace(paged=True),
    "paged_adamw_32bit": Optimizer(2, dtype=4, paged=True),
    "lion_8bit": Optimizer(1, eight_bit=True),
    "lion_32bit": Optimizer(1, dtype=4),
    "adafactor": Optimizer(1, dtype=4, factored=True),
    "sgd": Optimizer(0),
}


def weights(network: Network, sharding: Sharding) -> float:
    whole = sum(each.size for each in tensors_of(network))
    return whole / sharding.devices if sharding.stage >= 3 else whole


def gradients(network: Network, sharding: Sharding) -> float:
    whole = sum(each.size for each in tensors_of(network) if each.trains)
    return whole / sharding.devices if sharding.stage >= 2 else whole


def buckets(network: Network, sharding: Sharding) -> float:
    """DDP keeps a second copy of the gradients, to reduce them."""
    return gradients(network, sharding) if sharding.devices > 1 and not sharding.stage else 0


def optimizer_states(network: Network, optimizer: Optimizer, sharding: Sharding) -> float:
    if sharding.offloads_optimizer or optimizer.paged:
        return 0
    if sharding.deepspeed and network.dtype == 2:
        # It steps on a float32 copy of the weights.
        whole = _states(network, optimizer._replace(dtype=4)) + 4 * trainable_parameters(network)
    else:
        whole = _states(network, optimizer)
    return whole / sharding.devices if sharding.stage else whole


def _states(network: Network, optimizer: Optimizer) -> float:
    return optimizer.moments * sum(_state(each, optimizer) for each in tensors_of(network) if each.trains)


def _state(tensors: Tensors, optimizer: Optimizer) -> float:
    if optimizer.factored:
        return 4 * tensors.number * (tensors.rows + tensors.columns)
    if optimizer.eight_bit:
        # The Trainer asks for 32 bits in embeddings.
        is_full = tensors.is_embedding or tensors.rows * tensors.columns < MIN_8_BIT_SIZE
        return tensors.parameters * (4 if is_full else 1 + 4 / BLOCK_8_BIT)
    return tensors.parameters * (optimizer.dtype or tensors.bytes_each)


def step_scratch(network: Network, optimizer: Optimizer, sharding: Sharding) -> float:
    """What the optimizer allocates while it steps."""
    if optimizer.factored:
        # Adafactor takes a tensor at a time, in float32: its square, its update, and copies of 16-bit ones.
        trained = (each for each in tensors_of(network) if each.trains)
        return max(
            (each.rows * each.columns * (16 if each.bytes_each == 2 else 8) for each in trained), default=0
        )
    return optimizer.scratch * gradients(network, sharding)


def checkpoint_size(network: Network, optimizer: Optimizer | None) -> float:
    """The trained weights, and the optimizer's states unless only the model is saved."""
    trained = [each for each in tensors_of(network) if each.trains]
    saved = sum(each.size + each.number * HEADER_BYTES for each in trained)
    if optimizer is None:
        return saved
    entries = sum(each.number for each in trained) * (optimizer.moments + 1) * bool(optimizer.moments)
    return saved + _states(network, optimizer) + entries * ENTRY_BYTES + SMALL_FILES
