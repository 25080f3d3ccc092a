from steplint.model.origin import OriginKind


class SwiftOrigin(OriginKind):
    ACCUMULATION = "ms-swift's default: {0} ÷ {1:number} ÷ {2:count process}, rounded up"
    FOR_GRPO = "ms-swift's default for GRPO"
    FORCED = "forced for GRPO"
    UNREAD_METHOD = "the default accumulation depends on rlhf_type, which cannot be read"
    ONE_PROCESS = "without NPROC_PER_NODE, swift runs one process"
    SHARDS = "{0:count row} for each device, in batches of {1:number}"
    UNCOUNTED = "cached or interleaved data is not counted"
    SPLIT_ROWS = "long rows are split, which takes tokenising to count"
    LONG_ROWS = "deleting rows over max_length"
    DRAWN = "{0}: {1:count row} drawn"
    DOWNLOADED = "ms-swift downloads {0}, with preprocessing of its own"
    MODEL_ONLY = "what resume_only_model keeps of the checkpoint's step differs between releases"
