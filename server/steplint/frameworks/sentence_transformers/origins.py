from steplint.model.origin import OriginKind


class SamplerOrigin(OriginKind):
    FORCED_DROP_LAST = "forced in a distributed run"
    BY_ROWS = "the number of batches depends on the rows that the batch_sampler puts together"
    UNKNOWN_MIXER = "multi_dataset_batch_sampler is not one that steplint knows"
    MIXED = "{0:list and} batches from {1:count dataset} ({2})"
    APART = "each dataset is batched on its own"
    SIZES_NEEDED = "the size of each of the datasets is needed, since each is batched on its own"
    OVERRUNS = "in this release round_robin may give an epoch more batches than it plans"
    SHORT_BATCHES = "each dataset may end in a short batch, at a place that is drawn at random"
    REPEATED_TEXTS = "{0} makes a batch short when texts repeat"
