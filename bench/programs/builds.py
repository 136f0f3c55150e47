"""Builds each program in its own way. The two builds differ only in the compiler, of which one loads the plugin."""

import hashlib
import inspect
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import sources

EXTENSION = sysconfig.get_config_var("EXT_SUFFIX")


@dataclass
class Build:
    """An empty folder for one program and one compiler."""

    folder: Path
    plugin: Path | None
    jobs: int

    @property
    def log(self) -> Path:
        """What the build printed, argvec's remarks included."""
        return self.folder / "build.log"

    def compiler(self, name: str) -> str:
        """Writes a script that stands for a compiler, so that no build's flags need a change."""
        loads = [f"-fpass-plugin={self.plugin}", "-Rpass=argvec", "-Rpass-missed=argvec"] if self.plugin else []
        script = self.folder / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join([f"{name}-22", "-Qunused-arguments", *loads])} "$@"\n')
        script.chmod(0o755)
        return str(script)

    def run(self, *command: str | Path) -> None:
        """Runs one step, with `CC` and `CXX` set."""
        c, cxx = self.compiler("clang"), self.compiler("clang++")
        environment = os.environ | {"CC": c, "CXX": cxx, "LDSHARED": f"{c} -shared", "LDCXXSHARED": f"{cxx} -shared"}
        for flags in ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"):
            environment.pop(flags, None)
        with self.log.open("a") as log:
            if subprocess.run(
                command, cwd=self.folder, env=environment, stdout=log, stderr=log, check=False
            ).returncode:
                raise RuntimeError(f"{command[0]} failed; see {self.log}")

    def make(self, *arguments: str) -> None:
        """Runs `make`."""
        self.run("make", f"-j{self.jobs}", *arguments)


def ffmpeg(build: Build) -> None:
    """Only what turns raw frames into a Cinepak file. That encoder has no assembly."""
    without = "everything autodetect doc debug network x86asm avdevice swresample swscale postproc ffprobe"
    parts = "encoder=cinepak decoder=rawvideo demuxer=rawvideo muxer=avi protocol=file"
    options = [f"--disable-{name}" for name in without.split()] + [f"--enable-{name}" for name in parts.split()]
    build.run(sources.debian("ffmpeg") / "configure", f"--cc={build.compiler('clang')}", *options)
    build.make("ffmpeg")


def codec2(build: Build) -> None:
    """Its release build."""
    build.run("cmake", "-DCMAKE_BUILD_TYPE=Release", sources.debian("codec2"))
    build.make("c2enc")


def speex(build: Build) -> None:
    """Linked statically, so that no script of libtool's is timed."""
    build.run(sources.debian("speex") / "configure", "--disable-shared", "--enable-binaries")
    build.make()


def libsvm(build: Build) -> None:
    """It builds only among its sources. Debian has taken the `-O3` out of its Makefile."""
    shutil.copytree(sources.debian("libsvm"), build.folder, dirs_exist_ok=True)
    build.make("CFLAGS=-O3", "svm-train")


def crfsuite(build: Build) -> None:
    """Its one extension module, with the flags that Python gives it."""
    shutil.copytree(sources.python("python-crfsuite"), build.folder, dirs_exist_ok=True)
    build.run("python", "setup.py", "build_ext", "--inplace")


def scikit_learn(build: Build) -> None:
    """The module with Lloyd's algorithm, configured as meson-python does for a wheel."""
    build.run("meson", "setup", "-Dbuildtype=release", "-Db_ndebug=if-release", ".", sources.python("scikit-learn"))
    build.run("ninja", f"-j{build.jobs}", f"sklearn/cluster/_k_means_lloyd{EXTENSION}")


def scipy(build: Build) -> None:
    """The module's two files with the flags of a wheel, since Meson would ask for Fortran and a BLAS first."""
    source = sources.python("scipy") / "scipy/optimize"
    flags = [
        "-O3",
        "-DNDEBUG",
        "-fPIC",
        "-fvisibility=hidden",
        f"-I{np.get_include()}",
        f"-I{sysconfig.get_path('include')}",
    ]
    module = build.folder / f"scipy/optimize/_lsap{EXTENSION}"
    module.parent.mkdir(parents=True)
    build.run("./clang", *flags, "-std=c17", "-c", source / "_lsap.c")
    build.run(
        "./clang++",
        *flags,
        "-std=c++17",
        "-shared",
        source / "rectangular_lsap/rectangular_lsap.cpp",
        "_lsap.o",
        "-o",
        module,
    )


def faiss(build: Build) -> None:
    """A caller of the library and of its header of heaps, with the flags of faiss's release build."""
    prefix = sources.faiss()
    library = [f"{prefix}/lib/libfaiss.so", f"-Wl,-rpath,{prefix}/lib,--allow-shlib-undefined"]
    flags = ["-O3", "-DNDEBUG", "-std=c++17", f"-I{prefix}/include"]
    build.run("./clang++", *flags, sources.HERE / "faiss.cpp", *library, "-o", "faiss")


def built(recipe: Callable[[Build], None], plugin: Path | None, jobs: int) -> Path:
    """The folder of a build, which is made again whenever the plugin, the recipe or its own input has changed."""
    build = Build(sources.WORK / ("argvec" if plugin else "stock") / recipe.__name__, plugin, jobs)
    own = {
        faiss: "faiss.cpp",
        crfsuite: "requirements.txt",
        scikit_learn: "requirements.txt",
        scipy: "requirements.txt",
    }
    inputs = [path.read_bytes() for path in (plugin, recipe in own and sources.HERE / own[recipe]) if path]
    stamp = build.folder / hashlib.sha256(b"".join([inspect.getsource(recipe).encode(), *inputs])).hexdigest()
    if not stamp.exists():
        print(f"Building {build.folder.relative_to(sources.ROOT)}", file=sys.stderr)
        shutil.rmtree(build.folder, ignore_errors=True)
        build.folder.mkdir(parents=True)
        recipe(build)
        stamp.touch()
    return build.folder
