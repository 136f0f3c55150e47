"""Builds real programs, unmodified, with the plugin and without. Compares what they write, and prints their times."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import builds
from cases import CASES, Case, Command

PROGRAMS = list(dict.fromkeys(case.recipe.__name__ for case in CASES))
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_once(case: Case, command: Command, folder: Path) -> tuple[float, bytes]:
    """The seconds that one run takes, and what it writes."""
    output = folder / "output"
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    process = subprocess.run([*command, output], env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - start
    contents = case.contents(output.read_bytes())
    if not contents:
        raise RuntimeError("it wrote nothing")
    return float(process.stdout) if case.times_itself else seconds, contents


def race(case: Case, stock: Path, argvec: Path, rounds: int) -> str:
    """The case's line of the table. The builds take turns, and each goes first in every other round."""
    sides = [((case.peer or case.command)(stock), stock), (case.command(argvec), argvec)]
    times: tuple[list[float], list[float]] = ([], [])
    outputs = set()
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            seconds, output = run_once(case, *sides[side])
            times[side].append(seconds)
            outputs.add(output)
        if len(outputs) > 1:
            raise RuntimeError(f"the outputs differ; see {stock}/output and {argvec}/output")
    ratios = [before / after for before, after in zip(*times, strict=True)]
    before, after = (1000 * statistics.median(side) for side in times)
    spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
    return f"| {case.title} | {before:.0f} | {after:.0f} | {statistics.median(ratios):.2f}x | {spread} |"


def positive(text: str) -> int:
    """A count."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def options() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(prog="bench/programs/run", description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"{', '.join(PROGRAMS)} (default: all)")
    parser.add_argument("--rounds", type=positive, default=5, help="runs of each build (default: 5)")
    parser.add_argument("--jobs", type=positive, default=os.cpu_count() or 1, help="compilers at a time")
    parser.add_argument("--build-only", action="store_true", help="time nothing")
    parser.epilog = "ARGVEC_PLUGIN names a plugin to use in place of a fresh build."
    parsed = parser.parse_args()
    for name in set(parsed.programs) - set(PROGRAMS):
        parser.error(f"no program is called {name}; choose from {', '.join(PROGRAMS)}")
    parsed.plugin = Path(os.environ["ARGVEC_PLUGIN"]).resolve()
    if not parsed.plugin.is_file():
        parser.error(f"no plugin at {parsed.plugin}")
    return parsed


def main() -> int:
    """A program that fails is named, and the others still run."""
    chosen, failed = options(), False
    if not chosen.build_only:
        print("| program | without, ms | with argvec, ms | speed-up | range |\n| --- | --- | --- | --- | --- |")
    for case in (case for case in CASES if case.recipe.__name__ in (chosen.programs or PROGRAMS)):
        try:
            stock, argvec = (builds.built(case.recipe, plugin, chosen.jobs) for plugin in (None, chosen.plugin))
            if not chosen.build_only:
                print(race(case, stock, argvec, chosen.rounds), flush=True)
        except (RuntimeError, OSError, subprocess.CalledProcessError) as cause:
            print(f"{case.title}: {cause}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
