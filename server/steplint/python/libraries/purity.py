"""The allow-list: library calls that change nothing which steplint follows. Any other call may.

A table has an owner before each colon and its members after it, in which `*` stands for part of one name.
Submodules may be left out of an owner. `<model>` and the like are kinds of object, and `KINDS` says what
gives one. An entry belongs here only if the library's source shows that it leaves its arguments alone.
"""

KINDS = """
<tokenizer>: transformers.*Tokenizer*() transformers.*Tokenizer*.from_pretrained() <tokenizer>.tokenizer
  transformers.*Processor*() transformers.*Processor*.from_pretrained() <tokenizer>.feature_extractor
  transformers.*FeatureExtractor() transformers.*FeatureExtractor.from_pretrained()
  unsloth.get_chat_template() <tokenizer>.image_processor
<collator>: transformers.*DataCollator*()
<config>: transformers.*Config() transformers.*Config.from_pretrained() peft.*Config() <model>.config
  peft.*Config.from_pretrained() <model>.generation_config trl.get_peft_config() trl.get_quantization_config()
<model>: transformers.*.from_pretrained() transformers.*.from_config() transformers.*For*()
  transformers.*Model() peft.*Model*.from_pretrained() trl.Auto*.from_pretrained()
  unsloth.Fast*Model.from_pretrained() <trainer>.model sentence_transformers.SentenceTransformer()
  sentence_transformers.CrossEncoder() <model>.model sentence_transformers.SparseEncoder() <model>.base_model
  <model>.module <model>.get_*_embeddings()
<generator>: random random.Random() numpy.random numpy.random.default_rng() numpy.random.RandomState()
<tensor>: torch.*() numpy.*() <tensor>.*() <tensor>[] <tensor>.data <model>.*parameters()[] <model>.generate()
  <model>.*parameters()[][] <model>.encode() <model>() <tensor>.*logits <tensor>.loss <tokenizer>()
  <tokenizer>.*() <accelerator>.gather*() <trainer>.predict().* <trainer>.evaluate() <metric>.compute()
<logger>: logging.getLogger() *.get_logger() <logger>.getChild() loguru.logger logging.*Handler() logging.root
<accelerator>: accelerate.Accelerator() accelerate.PartialState() <trainer>.accelerator
<text>: <text>.*() <text>[] os.*() json.dumps() re.*() <time>.*() time.*() builtins.repr() builtins.format()
  builtins.input() builtins.str.*() <model>.named_modules()[][] uuid.uuid4() hashlib.*() yaml.*dump()
  platform.*()
<time>: datetime.*() datetime.datetime.*() datetime.date.*()
<metric>: evaluate.load() evaluate.combine() datasets.load_metric()
<file>: builtins.open() tempfile.*() csv.writer() csv.DictWriter() sys.stdout sys.stderr io.*IO()
<plot>: matplotlib.pyplot <plot>.*() <plot>[] seaborn.*()
<tracker>: wandb wandb.init() wandb.run
<bar>: tqdm.tqdm() tqdm.tqdm
<trainer>: transformers.Trainer()
"""

PURE = """
builtins: abs all any ascii bin bool bytes callable chr display divmod float format hasattr hash hex id input
  int isinstance issubclass len open ord pow print range repr round str sum
builtins.*Error builtins.Exception builtins.*Warning: __init__
math: ceil comb cos exp fabs floor gcd inf isclose isfinite isinf isnan lcm log log10 log2 pow prod sin sqrt
statistics: fmean mean median pstdev stdev
json: dump dumps load loads
yaml: dump safe_dump safe_load load full_load
pickle joblib: dump dumps
pprint rich: pformat pprint print
re: compile escape findall finditer fullmatch match search split sub subn
textwrap: dedent fill indent shorten wrap
unicodedata: category normalize
ast: literal_eval
os: cpu_count fspath getcwd getenv getpid listdir makedirs mkdir scandir stat walk
os.path: abspath basename dirname exists expanduser expandvars getmtime getsize isabs isdir isfile join
  normpath realpath relpath split splitext
glob: glob iglob
pathlib: Path
shutil: disk_usage which
tempfile: NamedTemporaryFile TemporaryDirectory gettempdir mkdtemp
io: BytesIO StringIO
csv: DictReader DictWriter field_size_limit reader writer
time: ctime gmtime localtime monotonic perf_counter sleep strftime time
datetime: datetime timedelta
datetime.datetime datetime.date: fromisoformat fromtimestamp now strptime today utcnow
<time>: isoformat strftime timestamp total_seconds
uuid: uuid4
hashlib: md5 sha1 sha256
requests: get head
platform socket getpass: gethostname getpass getuser machine node platform processor python_version system
gc: collect
sys: exit getsizeof setrecursionlimit
traceback: format_exc print_exc
typing: NewType TypeVar get_args get_origin get_type_hints
collections: Counter
copy: deepcopy
dataclasses: asdict fields is_dataclass
inspect: isclass isfunction signature
importlib: find_spec version
packaging: Version parse
warnings: catch_warnings filterwarnings simplefilter warn
logging: Formatter *Handler basicConfig captureWarnings critical debug disable error exception getLevelName
  getLogger info log warning
<logger>: add addHandler critical debug error exception getChild getEffectiveLevel info* log remove
  setFormatter setLevel success warn warning*
<text> <tokenizer>.*decode() <tokenizer>.apply_chat_template(): decode encode endswith find findall format
  group groups hexdigest join lower lstrip match removeprefix removesuffix replace rsplit rstrip search split
  splitlines startswith strip sub title upper
<text>: ()
<file>: cleanup close flush getvalue read* write write*
<generator>: normal permutation rand randint randn random randrange seed uniform
random numpy.random: Random RandomState default_rng
<bar>: close pandas refresh set_description set_postfix update write
IPython: Audio HTML Image Markdown clear_output display
tabulate termcolor: colored cprint tabulate
psutil: cpu_count cpu_percent virtual_memory
dotenv: find_dotenv
google.colab.userdata google.colab.drive google.colab.files: download get mount
numpy: abs all any arange argmax argmin argsort array asarray average bincount ceil clip concatenate
  corrcoef count_nonzero cumsum exp floor histogram hstack isin isnan linspace load log max maximum mean
  median min minimum nan_to_num ones percentile quantile round save savez sort sqrt squeeze stack std sum
  unique var vstack where zeros
<tensor>: all any argmax astype clone cpu cuda detach dim flatten float is_floating_point item items keys long
  max mean min numel numpy reshape sequence_ids size softmax squeeze std sum to tolist unsqueeze view word_ids
torch: Generator *Tensor *Loss allclose arange argmax as_tensor autocast cat clamp device empty_cache
  from_numpy full inference_mode is_tensor manual_seed* max mean no_grad ones* pad pad_sequence rand randint
  randn save set_default_dtype set_device set_float32_matmul_precision set_num_threads sigmoid softmax stack
  sum synchronize tensor use_deterministic_algorithms where zeros* barrier current_accelerator current_device
  device_count get_device_* get_rank get_world_size is_available is_bf16_supported is_initialized max_memory_*
  mem_get_info memory_* reset_peak_memory_stats exp full_like log log_softmax min topk
torch.Module torch.Dataset torch.IterableDataset torch.Sampler: __init__
torch.IterableDataset(): __dataset__
torch.Module() transformers.*Model() transformers.*For*(): eval parameters named_parameters state_dict train
torchvision: CenterCrop ColorJitter Compose Lambda Normalize Random* Resize ToTensor
PIL.Image: fromarray new open
pandas: Categorical crosstab cut factorize isna isnull notna notnull qcut read_csv read_json read_parquet
  set_option to_datetime to_numeric unique
sklearn: *Binarizer *Encoder *KFold *Scaler *ShuffleSplit *_score classification_report compute_class_weight
  ConfusionMatrixDisplay auc compute_sample_weight confusion_matrix matthews_corrcoef mean_*_error
  precision_recall_curve precision_recall_fscore_support roc_curve *Vectorizer
sklearn.*Vectorizer(): fit fit_transform get_feature_names_out transform
wordcloud: WordCloud
wordcloud.WordCloud(): generate generate_from_frequencies
sklearn.*Binarizer() sklearn.*Encoder() sklearn.*Scaler(): fit fit_transform inverse_transform transform
nltk: download sent_tokenize word_tokenize
<plot>: add_subplot annotate ax*line axis bar barh close colorbar errorbar figure fill_between flatten gca
  grid hist imshow legend pie *plot savefig scatter set set_* show subplots* text tick_params tight_layout
  *title *label *lim *scale *ticks
seaborn: *plot color_palette despine heatmap set set_*
plotly: area bar box histogram imshow line pie scatter violin
plotly.*(): show update_layout update_traces update_*axes
huggingface_hub: create_repo hf_hub_download login notebook_login snapshot_download upload_file upload_folder
  whoami
modelscope: snapshot_download
kagglehub: dataset_download login
datasets: Audio ClassLabel Features Image Sequence Value Video disable_* enable_* load_metric set_verbosity*
evaluate: combine load
<metric>: add add_batch compute
transformers: *Callback *Config *Tokenizer* *Processor *FeatureExtractor *Model *For* DataCollator*
  DefaultDataCollator Text*Streamer check_min_version default_data_collator disable_* enable_*
  get_last_checkpoint has_length get_logger is_*_available is_deepspeed_zero3_enabled is_main_process pipeline
  require_version send_example_telemetry set_seed set_verbosity*
transformers.* peft.* trl.Auto* unsloth.Fast*Model: from_config from_pretrained
transformers.*Callback transformers.*Model transformers.*For* transformers.*Config transformers.DataCollator*:
  __init__
<tokenizer>: () add_special_tokens add_tokens apply_chat_template as_target_* batch_decode batch_encode_plus
  convert_* decode encode encode_plus get_vocab pad push_to_hub save_pretrained tokenize
transformers.pipeline(): ()
<config>: save_pretrained to_dict to_json_*
<model>: () enable_input_require_grads encode eval forward generate get_memory_footprint
  get_nb_trainable_parameters num_parameters print_trainable_parameters push_to_hub* save save_pretrained*
  state_dict train get_*_dimension
peft: *Config get_peft_model_state_dict
trl: DataCollator* *Callback apply_chat_template get_kbit_device_map get_peft_config get_quantization_config
  maybe_apply_chat_template
unsloth: *DataCollator get_chat_template is_bf16_supported is_bfloat16_supported
unsloth.Fast*Model: for_inference for_training
sentence_transformers: *Evaluator *Loss *ModelCardData CrossEncoder Pooling SentenceTransformer SparseEncoder
  Transformer
sentence_transformers.*Loss: *Loss
sentence_transformers.*Evaluator(): ()
accelerate: Accelerator PartialState get_logger set_seed
<accelerator>: autocast gather* local_main_process_first log main_process_first print wait_for_everyone
<tracker> mlflow swanlab trackio: Table define_metric end_run finish log log_* login save set_experiment
  set_tracking_uri start_run watch *Callback
vllm: SamplingParams
omegaconf: open_dict read_write
omegaconf.OmegaConf: is_config is_dict is_list is_missing register_new_resolver resolve save set_readonly
  set_struct to_yaml
click typer: Choice Option Argument Path echo
pydantic.Base* pydantic_settings.BaseSettings: __init__
pydantic pydantic_settings: *ConfigDict
pydantic.Base*(): json model_dump_json
optuna: create_study load_study *Pruner *Sampler
ray: loguniform quniform randint uniform
argparse: *Formatter FileType
"""

# Of those, the functions that surely give an object, though their names are not capitalised.
FACTORIES = """
transformers.* peft.* trl.Auto*: from_config from_pretrained
evaluate datasets: combine load load_metric
"""

# As `PURE`, but the result can reach the arguments and the receiver: a change to it may change them.
HOLDING = """
<model>: children modules named_children named_modules named_parameters parameters get_*_embeddings
<model>.parameters() <model>.named_parameters(): __next__
<model>.parameters()[] <model>.named_parameters()[][]: cpu cuda float to
builtins: *Error *Warning Exception KeyboardInterrupt StopIteration SystemExit
<accelerator>: unwrap_model
torch: AdamW Adam SGD DataLoader *Sampler
transformers: get_*_schedule* get_scheduler
*: *Trainer
"""

# Assigning to these attributes changes nothing else.
SETTABLE = """
<tokenizer>: *_side *_token *_token_id add_* chat_template deprecation_warnings model_max_length src_lang
  tgt_lang
transformers.AutoConfig(): *
"""

# What these give is a context manager that lets exceptions through, or a decorator that changes nothing.
TRANSPARENT = """
torch: autocast inference_mode no_grad
warnings: catch_warnings
tempfile: NamedTemporaryFile TemporaryDirectory
builtins: open
omegaconf: open_dict read_write
threading: Lock
tqdm: tqdm
wandb mlflow swanlab trackio: init start_run
<accelerator> transformers.TrainingArguments(): autocast local_main_process_first main_process_first
<tokenizer>: as_target_*
pydantic: field_validator model_validator root_validator validator
transformers: add_start_docstrings*
"""

# Decorators that are used without a call, and give the function or class back.
DECORATORS = """
abc: abstractmethod
typing typing_extensions: final no_type_check overload override
functools: total_ordering
dataclasses_json: dataclass_json
ensure: ensure_annotations
pydantic: computed_field root_validator
torch: record
"""

# These are libraries even where the project has a folder of that name, as in their own repositories.
LIBRARIES = """
absl accelerate albumentations bitsandbytes box clearml click comet_ml cv2 datasets deepspeed diffusers dotenv
easydict einops evaluate fire google gradio huggingface_hub hydra IPython joblib jsonlines kaggle_secrets
kagglehub librosa lightning loguru marimo matplotlib mlflow modal modelscope munch neptune nltk numpy
omegaconf optuna packaging ray pandas peft PIL plotly polars psutil pyarrow pydantic pydantic_settings
pytorch_lightning requests rich ruamel safetensors sagemaker scipy seaborn sklearn spacy streamlit structlog
swanlab tabulate tensorflow termcolor timm tokenizers toml tomli tomllib torch torchaudio torchvision tqdm
trackio typer typing_extensions tyro unsloth_zoo vllm wandb yaml
"""
# Whoever trains has these, so importing them does not fail.
INSTALLED = "accelerate datasets numpy omegaconf pandas peft torch transformers trl yaml"
