"""workloads.py FOLDER NAME SIZE OUTPUT: times one job on the extension modules that were built in FOLDER.

It writes the results to OUTPUT and prints the seconds. Everything else comes from the installed wheels.
"""

import importlib.abc
import importlib.util
import pickle
import sys
import time
from collections.abc import Callable
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from pathlib import Path

import numpy as np

Job = Callable[[], object]


class Overlay(importlib.abc.MetaPathFinder):
    """Imports the extension modules under a folder in place of the installed ones."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.is_used = False

    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        file = self.folder / (fullname.replace(".", "/") + EXTENSION_SUFFIXES[0])
        self.is_used |= file.exists()
        return importlib.util.spec_from_file_location(fullname, file) if file.exists() else None


def viterbi(labels: int, folder: Path) -> Job:
    """Decodes sentences of 40 tokens, with a model that is trained on a random Markov chain."""
    import pycrfsuite

    random = np.random.default_rng(0)
    transitions = random.dirichlet(np.full(labels, 0.3), labels)
    trainer, sentences = pycrfsuite.Trainer("ap", verbose=False), []
    for _ in range(50):
        states = [0]
        while len(states) < 40:
            states.append(random.choice(labels, p=transitions[states[-1]]))
        sentences.append([[f"word{state * 4 + random.integers(12)}"] for state in states])
        trainer.append(sentences[-1], [str(state) for state in states])
    trainer.set_params({"max_iterations": 3, "feature.possible_transitions": True})
    trainer.train(str(folder / "model"))
    # A tagger holds one sentence with its scores, so that `tag` only decodes.
    taggers = [pycrfsuite.Tagger() for _ in sentences]
    for tagger, sentence in zip(taggers, sentences, strict=True):
        tagger.open(str(folder / "model"))
        tagger.set(sentence)

    def decode() -> object:
        for _ in range(100):
            tags = [tagger.tag() for tagger in taggers]
        return tags

    return decode


def k_means(clusters: int, _: Path) -> Job:
    """Reduces a photograph to a palette, in ten iterations from random colours."""
    from sklearn.cluster import KMeans
    from sklearn.datasets import load_sample_image

    pixels = load_sample_image("china.jpg").reshape(-1, 3)[::2].astype(np.float32) / 255
    model = KMeans(clusters, init="random", n_init=1, max_iter=10, tol=0, random_state=0)
    return lambda: (model.fit(pixels).labels_, model.cluster_centers_)


def assignment(size: int, _: Path) -> Job:
    """Assigns the rows of a square matrix of random costs to its columns."""
    from scipy.optimize import linear_sum_assignment

    costs = np.random.default_rng(0).random((size, size))
    return lambda: linear_sum_assignment(costs)


def main(folder: str, name: str, size: str, output: str) -> None:
    """Times the job alone, without its imports and its data."""
    overlay = Overlay(Path(folder))
    sys.meta_path.insert(0, overlay)
    job = {job.__name__: job for job in (viterbi, k_means, assignment)}[name](int(size), overlay.folder)
    if not overlay.is_used:
        sys.exit(f"no module in {folder} was imported")
    start = time.perf_counter()
    result = job()
    print(time.perf_counter() - start)
    Path(output).write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
