"""Origins that several frameworks give. Each folder has those of its own."""

from steplint.model.origin import OriginKind


class FrameworkOrigin(OriginKind):
    DEFAULT = "{0}'s default"
    NEWEST_ALLOWED = "the newest that {0} {1} allows"
    OWN_LOOP = "{0} has a loop of its own, which steplint does not follow"
    UNREAD_LOADER = "steplint does not know how {0} batches its data"
    UNREAD_DEFAULTS = "steplint does not know the defaults of {0}"
    UNREAD_STEPS = "steplint does not know how {0} counts steps"
    OWN_METHOD = "the Trainer subclass has its own {0}"
    REORDERS = "the subclass's {0} is taken only to reorder the examples"
    OWN_NAME = "{0} is not among the Trainer's arguments here, but may be passed as {1}"
    MISSPELT = "{0} is no argument here, and may be meant for {1}"
    NOT_SET = "{0} is not set"
    NOT_POSITIVE = "{0:list and} must be above 0"
    UNKNOWN_DEFAULT = "{0} is left to a default that steplint does not know"
    NOTHING_TO_EVALUATE = "there is no data to evaluate on"
    ONE_MICRO_BATCH = "one micro batch on each device"
    MICRO_BATCHES = "global_batch_size ÷ the micro batches of all devices"
    UNEVEN_MICRO_BATCHES = "global_batch_size does not divide into micro batches on these devices"
    DEEPSPEED_WARMUP = "the least that this transformers gives DeepSpeed"
    DEEPSPEED_BATCH = "{0:number} × {1:number} × {2:count process}"
    APEX = "apex has a section of its own"


class Rows(OriginKind):
    NO_CODE = "the code that loads the data is not in sight"
    NO_TRAINER = "no Trainer in sight is given these arguments and a dataset"
    NO_TRAIN_DATASET = "the Trainer is given no train_dataset"
    UNNAMED = "{0} names no dataset"
    STREAMED = "{0} makes the data a stream"
    PACKED = "the number of packed sequences cannot be known without tokenising the data"
    MAY_BE_PACKED = "the data may be packed: {0}"
    TOKENS = "{0:count packed sequence} of up to {1:count token}"
    UNREADABLE_ENTRY = "an entry of datasets cannot be read"


class Devices(OriginKind):
    PRODUCT = "{0} × {1}"
    VARIABLE = "{0}={1}"
    ONE_PROCESS = "one process"
    ONE_GPU_EACH = "{0} trains on one GPU in each process"
    EVERY_GPU = "{0} takes every GPU of each node"
    SPLIT_MODEL = "device_map splits the model, so its GPUs share one batch"
    MAY_BE_SPLIT = "device_map may split the model, and then its GPUs share one batch: {0}"
    MARKED_SPLIT = "the code sets the model's {0}, which may keep the Trainer from using every GPU"
    ON_CPU = "{0} trains on the CPU"
    MAY_BE_ON_CPU = "{0} may keep the run on the CPU: {1}"
    NOT_CUDA = "DataParallel needs CUDA, so one process uses one of these devices"
    TENSOR_PLAN = "tp_plan splits the model over the processes, so they share one batch"
    OWN_MESH = "{0} decides which processes share a batch"
    GROUPS = "{0:count process} ({1}), of which {2} share each batch"
    UNEVEN_GROUPS = "{0:count process} do not split into groups of {1}"
    SHARED = "some processes share a batch"
    SHARED_SEQUENCES = "{0:count batch} of each process × {1} processes that share each sequence"


class Sampled(OriginKind):
    """Of GRPO and its like."""

    PROMPTS = "{0:count completion} ÷ {1:count generation} of each prompt"
    COMPLETIONS = "{0:count prompt} × {1:count generation}"
    ITERATED = "{0} × {1:count iteration}"
    BATCHED = "{0} in batches of {1:number}"
    WIDTH = "{0:number} × {1:count device}"
    OVER_BATCHES = "{0} × {1:count batch}"
    REFUSED = "TRL refuses this {0}"


class Resumed(OriginKind):
    SAVED = "saved in {0}"
    NO_CHECKPOINT = "there is no checkpoint in {0}"
    NO_FOLDER = "{0} is not on this disk"
    NO_STATE = "{0} has no readable trainer_state.json"
    PASSED_ON = "{0}, if the script passes resume_from_checkpoint on"
    IF_FOUND = "{0}, the last checkpoint, if the code resumes it"


class Step(OriginKind):
    NO_LENGTH = "nothing in sight cuts the examples to a length"
    NOT_PLAIN = "a step with {0} is not modelled"
    OWN_TUNING = "{0} decides which weights are trained"
