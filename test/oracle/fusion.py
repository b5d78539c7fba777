"""Compares checked builds with plain Clang's, under fast contraction.

    PATH=build/bin:$PATH python3 test/oracle/fusion.py --count=1000 WORK-FOLDER

A function depends on its seed alone. The sources stay in the folder.
"""

import argparse
import random
import sys
from pathlib import Path

import guards
from interpreter import Kernel, NotFinite, encode
from run import INPUTS, run

BUILDS = {
    "O0": "-O0 -mfma",
    "O1": "-O1 -mfma",
    "O2": "-O2 -mfma",
    "native": "-O3 -march=native",
    "ptx-O2": "-O2",
    "ptx-O3": "-O3",
    "gpu": "-O3",
}


class Batch:
    def __init__(self, args: argparse.Namespace, seeds: range) -> None:
        self.args = args
        self.functions = [guards.Function(seed) for seed in seeds]
        self.source = args.folder / f"{seeds[0]}.cpp"
        self.source.write_text(
            guards.PRELUDE + "".join(each.text for each in self.functions)
        )
        table = "".join(f"X({f.name},{f.type})" for f in self.functions)
        self.main = [f"-DFUNCTIONS(X)={table}", str(INPUTS / "Fusion.cpp")]
        self.driver = self.source.with_suffix(".o")
        self.driver.unlink(missing_ok=True)
        self.cuda = args.cuda_flags.split()
        self.cuda += ["--cuda-gpu-arch=sm_90", "-xcuda"]

    def compilers(self, build: str) -> list[list[str]]:
        flags = [*BUILDS[build].split(), "-ffp-contract=fast", "-w"]
        checks = f"--fpsentry-checks={self.args.checks}"
        return [[self.args.clang, *flags], ["fpsentry-clang++", checks, *flags]]

    def differ_when_run(self, build: str) -> list[str]:
        inputs = [str(self.source), str(self.driver)]
        if build == "gpu":
            inputs = [*self.cuda, "-include", str(self.source), *self.main]
            inputs += self.args.cuda_libraries.split()
        elif not self.driver.exists():
            run(self.args.clang, "-c", *self.main, "-o", self.driver)
        digests = []
        for side, compiler in zip(("plain", "checked"), self.compilers(build)):
            program = self.source.with_suffix(f".{build}.{side}")
            run(*compiler, *inputs, "-o", program)
            if not self.args.build_only:
                done = run(program, logs=self.args.folder / "logs")
                digests.append(done.stdout.splitlines())
        return [a.split()[0] for a, b in zip(*digests, strict=True) if a != b]

    def differ_in_ptx(self, build: str) -> list[str]:
        listings = [
            run(*compiler, *self.cuda, "--cuda-device-only", "-S", self.source,
                "-o", "-").stdout
            for compiler in self.compilers(build)
        ]
        return [f.name for f in self.functions if differs(f, *listings)]


def differs(function: guards.Function, plain: str, checked: str) -> bool:
    kernels = Kernel(plain, function.name), Kernel(checked, function.name)
    type, size = ("f32", 4) if function.type == "float" else ("f64", 8)
    numbers = random.Random(1)
    for n in range(guards.MOST_ITERATIONS + 1):
        start = {
            i * size: encode(numbers.uniform(-1.5, 1.5), type)
            for i in range(2 * guards.OUTPUTS)
        }
        memories = dict(start), dict(start)
        try:
            for kernel, memory in zip(kernels, memories):
                kernel.run(memory, [0, guards.OUTPUTS * size, n])
        except NotFinite:
            continue
        if any(memories[0][at] != memories[1][at] for at in start):
            return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path)
    add("--first", type=int, default=0, help="the first seed")
    add("--count", type=int, default=100, help="how many functions")
    add("--batch", type=int, default=100, help="functions in one source file")
    add("--builds", nargs="+", choices=BUILDS, default=["O2", "native"],
        help="ptx-*: interpret the PTX; gpu: run it on an sm_90")
    add("--checks", default="default")
    add("--cuda-flags", default="", help="what clang needs to compile CUDA")
    add("--cuda-libraries", default="-lcudart", help="and to link it")
    add("--build-only", action="store_true",
        help="leave the programs, to compare their output elsewhere")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    args.clang = run("fpsentry", "config", "--clang").stdout.strip()
    seeds = range(args.first, args.first + args.count)
    differences = 0
    for start in range(0, args.count, args.batch):
        batch = Batch(args, seeds[start:start + args.batch])
        for build in args.builds:
            in_ptx = build.startswith("ptx")
            compare = batch.differ_in_ptx if in_ptx else batch.differ_when_run
            for name in compare(build):
                print(f"{batch.source}: {name}, {build}: other bits")
                differences += 1
    outcome = "not run" if args.build_only else f"{differences} differences"
    print(f"{args.count} functions, {outcome}")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
