from steplint.model.origin import OriginKind


class UnslothOrigin(OriginKind):
    PACK_LENGTH = "Unsloth takes the length of a pack from the model"
    NO_SAVING = "Unsloth does not save without an output_dir"
    REPLACED_BATCH = "Unsloth replaces {0:number} with num_generations"
