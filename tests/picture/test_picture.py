"""The hover's picture, the panel and the terminal timeline."""

import base64
import re
from xml.etree import ElementTree

import pytest

from steplint.cli.timeline import timeline_lines
from steplint.ide.plan import picture
from steplint.ide.plan.panel import panel_html

SVG = "{http://www.w3.org/2000/svg}"
FORUM = "per_device_train_batch_size=4, gradient_accumulation_steps=16, num_train_epochs=5"
MARKED = f"{FORUM}, warmup_ratio=0.1, save_steps=100, eval_strategy='epoch', learning_rate=2e-4"


@pytest.fixture
def run_of(workspace):
    def run_of(arguments, facts="examples=7000 devices=1 transformers=4.53", name="train.py"):
        script = f"import transformers\n# steplint: {facts}\ntransformers.TrainingArguments({arguments})\n"
        (run,) = workspace.save(name, script).analyse(name)[0].runs
        return run

    return run_of


class Drawing:
    """Reads a picture back in steps, as someone would with a ruler."""

    def __init__(self, run):
        self.root = ElementTree.fromstring(picture.schedule_svg(run))
        self.texts = [element.text for element in self.root.iter(f"{SVG}text")]
        frame = self.root.find(f"{SVG}path[@fill='none']").get("d")
        self.left, self.top, self.floor, self.right = map(int, re.findall(r"\d+", frame)[:4])
        self.total = run.plan.total_steps.value

    def step(self, x):
        return round((float(x) - self.left) / (self.right - self.left) * self.total)

    def marks(self, selector):
        return [
            self.step(x) for x in re.findall(r"M([\d.]+)", self.root.find(f"{SVG}path{selector}").get("d"))
        ]

    def curve(self):
        points = (point.split(",") for point in self.root.find(f"{SVG}polyline").get("points").split())
        return {self.step(x): (self.floor - float(y)) / (self.floor - self.top) for x, y in points}


def table(page, name):
    found = ElementTree.fromstring(f"<body>{page}</body>").find(f"table[@id='{name}']")
    return {row[0].text: [cell.text for cell in row[1:]] for row in found}


def test_each_mark_stands_at_its_step(run_of):
    drawing = Drawing(run_of(MARKED))
    assert drawing.marks("[@stroke-dasharray]") == [110, 220, 330, 440, 550]
    assert drawing.marks(f"[@stroke='{picture.EVALUATION}']") == [110, 220, 330, 440, 550]
    assert drawing.marks(f"[@stroke='{picture.CHECKPOINT}']") == [100, 200, 300, 400, 500, 550]
    assert drawing.step(drawing.left + float(drawing.root.find(f"{SVG}rect").get("width"))) == 55
    assert {"0.0002", "550", "warmup 55", "5 evaluations", "6 checkpoints"} <= set(drawing.texts)


def test_the_curve_peaks_where_the_warmup_ends(run_of):
    curve = Drawing(run_of(MARKED)).curve()
    assert (curve[0], curve[55], curve[550]) == (0, 1, 0)


def test_a_run_that_ends_early_says_where(run_of):
    run = run_of(
        "per_device_train_batch_size=4, dataloader_drop_last=True, max_steps=3",
        "examples=3 devices=1 transformers=5.4",
    )
    assert "stops at step 0" in Drawing(run).texts


def test_an_uncertain_total_looks_so(run_of):
    assert "~550" in Drawing(run_of(FORUM, "examples=7000 transformers=4.53")).texts


def test_one_device_is_not_offered_as_the_answer_where_several_are_likely(run_of):
    run = run_of(f"{FORUM}, fsdp='full_shard'", "examples=7000 transformers=4.53")
    assert "if on 1 device" in Drawing(run).texts
    assert timeline_lines(run, 80) == []
    assert "<h1>Run plan</h1>" in panel_html(run)
    assert "current" not in panel_html(run).replace("currentColor", "")


@pytest.mark.parametrize("argument", ["learning_rate=unseen()", "learning_rate=0", "learning_rate=1e999"])
def test_without_a_curve_the_marks_remain(run_of, argument):
    run = run_of(f"{FORUM}, {argument}")
    drawing = Drawing(run)
    assert any(text and text.startswith("No curve: ") for text in drawing.texts)
    assert len(drawing.marks("[@stroke-dasharray]")) == 5
    assert timeline_lines(run, 80)[0].startswith("epochs")


def test_without_a_length_there_is_no_picture_and_the_panel_has_the_rest(run_of):
    run = run_of(FORUM, "devices=1")
    assert picture.schedule_image(run) is None
    assert timeline_lines(run, 80) == []
    page = panel_html(run)
    assert "There is no picture" in page
    assert table(page, "devices")["Effective batch"] == ["64", "128", "256", "512"]
    assert table(page, "devices")["Total steps"] == ["?"] * 4


def test_the_image_stays_small_however_long_the_run(run_of):
    run = run_of("num_train_epochs=10**9, save_steps=1, eval_strategy='steps', eval_steps=1, warmup_steps=9")
    image = picture.schedule_image(run)
    assert len(image) < 20_000
    assert base64.b64decode(re.search(r"base64,(.*)\)$", image)[1]).decode() == picture.schedule_svg(run)


def luminance(colour):
    channels = [int(colour[index : index + 2], 16) / 255 for index in (1, 3, 5)]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("background", ["#ffffff", "#f3f3f3", "#252526", "#000000"])
def test_every_colour_stands_out_in_light_and_dark_themes(run_of, background):
    colours = set(re.findall(r"#[0-9a-f]{6}", picture.schedule_svg(run_of(MARKED))))
    assert len(colours) == 5
    for colour in colours:
        darker, lighter = sorted([luminance(colour), luminance(background)])
        assert (lighter + 0.05) / (darker + 0.05) >= 3, colour


def test_the_panel_has_the_run_on_other_device_counts(run_of):
    run = run_of(
        "per_device_train_batch_size=2, gradient_accumulation_steps=16",
        "examples=1025024 devices=6 transformers=4.53",
    )
    rows = table(panel_html(run), "devices")
    assert rows[None] == ["1 device", "2 devices", "4 devices", "6 devices", "8 devices"]
    assert rows["Effective batch"] == ["32", "64", "128", "192", "256"]
    assert rows["Total steps"][2] == "24,024"
    assert table(panel_html(run), "inputs")["Examples"][0] == "1,025,024"


def test_text_from_files_stays_text(run_of):
    run = run_of(f"{FORUM}, lr_scheduler_type='<script>&'", name="a&b'.py")
    page = ElementTree.fromstring(f"<body>{panel_html(run)}</body>")
    assert "a&b'.py:3" in page.find("p").text
    assert "<script" not in panel_html(run)


def test_the_terminal_timeline(run_of):
    assert timeline_lines(run_of(MARKED), 70) == [
        "rate   ▂▄▅▆█████▇▇▇▇▇▇▆▆▆▆▆▆▅▅▅▅▅▅▅▄▄▄▄▄▄▃▃▃▃▃▃▃▂▂▂▂▂▂▁▁▁  peak 0.0002",
        "warmup ━━━━━                                               55 steps",
        "epochs ─────────┼─────────┼─────────┼─────────┼─────────┼  5",
        "eval            ●         ●         ●         ●         ●  5",
        "save            ■        ■        ■        ■        ■   ■  6",
        "       0                                        550 steps",
    ]


@pytest.mark.parametrize("width", [0, 30, 40, 64, 200])
@pytest.mark.parametrize("length", ["max_steps=1", "max_steps=7", "num_train_epochs=10**9"])
def test_the_terminal_timeline_fits_or_is_left_out(run_of, width, length):
    lines = timeline_lines(run_of(f"{length}, warmup_steps=3"), width)
    assert all(len(line) <= width for line in lines)
    assert lines or width <= 40
