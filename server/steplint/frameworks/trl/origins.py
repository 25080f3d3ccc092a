from steplint.model.origin import OriginKind


class TrlOrigin(OriginKind):
    CLASS_DEFAULT = "default of {0}"
    TRAINER = "TRL's {0} trainer"
    PRESET = "TRL's {0} config"
    FILTER = "TRL's filter of {0}"
    FRACTIONS = "{0:list and} rows, by each dataset's fraction"
    SOME_FRACTIONS = "TRL needs a fraction on every dataset of a mixture, or on none"
    UNPAIRED = "each pair becomes two rows"
    MAY_BE_PAIRS = "TRL doubles a dataset of chosen and rejected pairs, and this one's columns are not known"
    LOADS_SPREAD = 'TRL loads a model that it is given by name with device_map="auto"'
    MAY_LOAD_SPREAD = "this trainer of TRL may spread a model that it is given by name"
    EVERY_GPU = "trl takes every GPU of each node"
    MAY_BATCH = "formatting_func gives another number of rows if TRL maps it over batches, as it may here"
