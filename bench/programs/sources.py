"""Fetches the programs' sources, each once, into a folder outside the repository's history."""

import importlib.metadata
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "target/programs"
SOURCES = WORK / "sources"


def debian(package: str) -> Path:
    """The unpacked source package."""
    SOURCES.mkdir(parents=True, exist_ok=True)
    script = ROOT / "scripts/corpus/debian.sh"
    subprocess.run(["bash", "-ec", '. "$0"; fetch_source "$1"', script, package], cwd=SOURCES, check=True)
    return SOURCES / package


def python(package: str) -> Path:
    """The unpacked source distribution of the version that is installed."""
    version = importlib.metadata.version(package)
    folder = SOURCES / f"{package}-{version}"
    if not folder.exists():
        SOURCES.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=SOURCES) as scratch:
            # `pip download` would configure the whole package, only to learn its name.
            fetch = ["unearth", "--no-binary", "--download", scratch, f"{package}=={version}"]
            subprocess.run(fetch, stdout=subprocess.DEVNULL, check=True)
            (archive,) = Path(scratch).iterdir()
            shutil.unpack_archive(archive, scratch)
            (Path(scratch) / archive.name.removesuffix(".tar.gz")).rename(folder)
    return folder


def faiss() -> Path:
    """The prefix of conda-forge's CPU build of faiss."""
    prefix = SOURCES / "faiss"
    if not (prefix / "lib/libfaiss.so").exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix)]
        subprocess.run(
            [*create, "--override-channels", "--channel", "conda-forge", "libfaiss=1.10=cpu_openblas*"], check=True
        )
    return prefix
