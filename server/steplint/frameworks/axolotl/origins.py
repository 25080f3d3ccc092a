from steplint.model.origin import OriginKind


class AxolotlOrigin(OriginKind):
    TOTAL = "{0:count example} × {1:count epoch} ÷ {2:number}, rounded up once"
    PACKED_TOTAL = "{0:count full step} × {1:count epoch}"
    ACCUMULATION = "batch_size ÷ micro_batch_size"
    DROPS_LAST = "Axolotl drops the last packed batch"
    DEFAULT_WARMUP = "Axolotl's default, 3% of {0:count step} and at most {1}"
    WARMUP = "{0:number} of {1:count step}, rounded down"
    TWO_STEPS = "{0}; Axolotl turns 1 step into 2"
    PER_EPOCH = "{0:number} in each of {1:count epoch}"
    FIRST_STEP = "save_first_step adds a checkpoint that steplint does not place"
    NO_EVALUATION = "no evaluation is asked for"
    LOGGING = "Axolotl's default, by the total"
    ONE_PROCESS = "Axolotl is told to start one process"
    LENGTH_FILTER = "Axolotl's length filter"
    SPLIT_ROWS = "type: {0} cuts long rows into several examples"
