from steplint.model.origin import OriginKind


class FactoryOrigin(OriginKind):
    UNLISTED = "dataset_info.json does not list {0:short}"
    ELSEWHERE = "{0} is loaded from where steplint cannot count"
    DRAWN = "num_samples draws {0:count row} of {1}"
    RANDOM_MIXTURE = "the size of a mixture that is drawn at random is not known"
