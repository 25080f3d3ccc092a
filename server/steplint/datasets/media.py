"""Folders of images, sounds or videos, in which each file is a row."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from steplint.datasets.data_files import FORMATS, Unresolved, extension
from steplint.datasets.origins import DataOrigin
from steplint.datasets.tables import table
from steplint.model.dataset import Dataset
from steplint.model.files import Files
from steplint.model.value import exact
from steplint.text.span import Span

# For each loader, the extensions that every release of it takes, and those that only some do.
_EXTENSIONS = {
    "imagefolder": (
        """apng blp bmp bufr bw cur dcx dds dib emf eps fit fits flc fli ftc ftu gbr gif grib icb icns ico
        iim im j2c j2k jfif jp2 jpc jpe jpeg jpf jpg jpx msp pbm pcd pcx pgm png pnm ppm ps psd pxr ras rgb
        rgba sgi tga tif tiff vda vst webp wmf xbm xpm""",
        "h5 hdf mpeg mpg",
    ),
    "audiofolder": (
        """aiff au avr caf flac htk ircam mat4 mat5 mp3 mpc2k nist ogg opus paf pvf raw rf64 sd2 sds svx voc
        w64 wav wavex wve xi""",
        "3g2 3gp asf avi f4v flv m4v mkv mov mp4 mpg mxf nut ogm webm wma wmv",
    ),
    "videofolder": ("avi mkv mov mp4 mpeg", ""),
}
LOADERS = _EXTENSIONS.keys()
_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def loader_for(paths: Sequence[str]) -> str | None:
    """The one that `load_dataset` picks for a folder, if the commonest kind of file in it is theirs."""
    counts = Counter(extension(path) for path in paths if os.path.basename(path) not in _METADATA)
    (commonest, most), *others = counts.most_common(2) or [("", 0)]
    if others and others[0][1] == most and others[0][0] in FORMATS:
        return None
    return next((loader for loader, (usual, _) in _EXTENSIONS.items() if commonest in usual.split()), None)


def media(
    loader: str, paths: Sequence[str], options: Mapping[str, object], files: Files, span: Span | None
) -> Dataset:
    """One split. Raises Unresolved."""
    if option := next(iter(options.keys() - {"drop_labels", "drop_metadata"}), None):
        raise Unresolved(DataOrigin.UNMODELLED_OPTION(option))
    usual, varying = (frozenset(names.split()) for names in _EXTENSIONS[loader])
    counts = Counter(os.path.splitext(path)[1][1:].lower() for path in paths)
    if unsure := next((name for name in counts if name in varying or name == "zip"), None):
        raise Unresolved(DataOrigin.UNSURE_FILES(loader, unsure))
    rows, folder = sum(counts[name] for name in usual), os.path.commonpath([*map(os.path.dirname, paths)])
    if not rows:
        raise Unresolved(DataOrigin.EMPTY_FOLDER(os.path.basename(folder)))
    described = [path for path in paths if os.path.basename(path) in _METADATA]
    if described and options.get("drop_metadata") is not True:
        # Newer releases make a row of each line; older ones of each file, and raise if it has no line.
        listed = table(described, FORMATS[extension(described[0])], {}, files, span).rows
        if listed.value is not None and listed.value > rows:
            raise Unresolved(DataOrigin.METADATA_DIFFERS(listed.value, rows))
        return Dataset(listed, folder)
    return Dataset(exact(rows, DataOrigin.IN_FOLDER(rows, os.path.basename(folder)), span), folder)
