"""What is run, and on which input."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import builds
import sources

Command = list[str | Path]


@dataclass
class Case:
    """One line of the table."""

    title: str
    recipe: Callable[[builds.Build], None]
    #: The command for a build's folder, less its last word, which is the file that it writes.
    command: Callable[[Path], Command]
    #: Whether it prints the seconds of its job. Otherwise the whole process is timed.
    times_itself: bool = False
    #: The stock build's command, if that is another.
    peer: Callable[[Path], Command] | None = None
    #: The part of the file that must be the same.
    contents: Callable[[bytes], bytes] = bytes


@cache
def video() -> Path:
    """Three frames of 320x240 that pan over scikit-learn's sample photograph."""
    from sklearn.datasets import load_sample_image

    photograph, file = load_sample_image("china.jpg"), sources.WORK / "video.rgb"
    np.stack([photograph[100 + 2 * t :, 60 + 5 * t :][:240, :320] for t in range(3)]).tofile(file)
    return file


def speech() -> Path:
    """112 seconds at 8 kHz, from Codec 2's samples."""
    return sources.debian("codec2") / "raw/ve9qrp.raw"


@cache
def samples() -> Path:
    """4000 points of two classes that overlap, with 8 features."""
    from sklearn.datasets import dump_svmlight_file, make_classification

    file = sources.WORK / "samples.svm"
    dump_svmlight_file(*make_classification(4000, 8, flip_y=0.1, random_state=0), str(file), zero_based=False)
    return file


def ogg_packets(stream: bytes) -> bytes:
    """The pages without their headers, which hold a serial number that is drawn from the clock."""
    bodies, at = [], 0
    while at < len(stream):
        start = at + 27 + stream[at + 26]
        at = start + sum(stream[at + 27 : start])
        bodies.append(stream[start:at])
    return b"".join(bodies)


def cinepak(folder: Path) -> Command:
    """Encodes the video."""
    raw = ["-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", "320x240"]
    return [folder / "ffmpeg", "-v", "error", "-nostdin", *raw, "-i", video(), "-c:v", "cinepak", "-f", "avi"]


def in_python(title: str, recipe: Callable[[builds.Build], None], job: str, size: int) -> Case:
    """A job of workloads.py."""
    return Case(
        title, recipe, lambda folder: [sys.executable, sources.HERE / "workloads.py", folder, job, str(size)], True
    )


def in_faiss(title: str, job: str, peer: str, size: int) -> Case:
    """A job of faiss.cpp."""

    def command(what: str) -> Callable[[Path], Command]:
        return lambda folder: [folder / "faiss", what, str(size)]

    return Case(title, builds.faiss, command(job), True, command(peer))


CASES = [
    Case("FFmpeg's Cinepak encoder", builds.ffmpeg, cinepak),
    Case("Codec 2's `c2enc 700C`", builds.codec2, lambda folder: [folder / "src/c2enc", "700C", speech()]),
    *(in_python(f"CRFsuite's Viterbi, {labels} labels", builds.crfsuite, "viterbi", labels) for labels in (45, 9)),
    in_python("scikit-learn's `KMeans`, 3 features, 256 clusters", builds.scikit_learn, "k_means", 256),
    Case(
        "Speex's `speexenc`",
        builds.speex,
        lambda folder: [folder / "src/speexenc", "--quiet", speech()],
        contents=ogg_packets,
    ),
    Case(
        "libsvm's `svm-train`",
        builds.libsvm,
        lambda folder: ["env", f"LD_LIBRARY_PATH={folder}", folder / "svm-train", "-q", "-c", "10", samples()],
    ),
    in_python("SciPy's `linear_sum_assignment`, 2000 rows", builds.scipy, "assignment", 2000),
    *(in_faiss(f"faiss's `heap_addn`, k = 10, {keys} keys", "heap", "heap", keys) for keys in (4096, 65536)),
    *(
        in_faiss(f"a plain loop against faiss's `fvec_L2sqr_ny_nearest`, {dims} floats", "plain", "library", dims)
        for dims in (4, 8, 12, 16, 32, 64, 128)
    ),
]
