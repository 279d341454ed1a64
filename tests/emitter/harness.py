"""Compile generated projects against the stand-in, run them, and check them as their user would."""

import contextlib
import csv
import io
import re
import runpy
import subprocess
from pathlib import Path
from typing import NamedTuple

STANDIN = Path(__file__).parent / "standin"
_SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_FLAGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{STANDIN}", "-fno-exceptions", *_SANITIZED]
_CHECKS_AS_CALLS = "--param=asan-instrumentation-with-call-threshold=0"
"""The same checks in less code, which compiles sooner."""
_LAUNCH = re.compile(r"(\w+)<<<(\w+), 0, stream>>>(\([^;]*\));")
_HEADER = re.compile(r"^#include (?!.*cpu_debug).*\n", re.MULTILINE)


class KernelError(AssertionError):
    """The stand-in aborted, or the output is not numpy's."""


class Log(NamedTuple):
    """A row for each thing that a core did. `standin/log.cpp` names the columns."""

    copies: list[dict]
    computes: list[dict]
    work_items: list[dict]


def _gxx(*arguments, cwd):
    done = subprocess.run(["g++", *_FLAGS, *arguments], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def build_standin(folder):
    """Its objects, as one shared library so that linking a kernel is quick.

    The record of which pipe touched each local byte is most of a run's time, and has its own bounds
    check. It alone is built without the sanitizers.
    """
    flags = ["-std=c++20", "-fPIC", "-fno-semantic-interposition", "-ftls-model=initial-exec"]
    cores, memory = STANDIN / "cores.cpp", STANDIN / "local_memory.cpp"
    _gxx(*flags, "-O2", "-fno-sanitize=all", "-c", "-include", cores, memory, cwd=folder)
    others = sorted(set(STANDIN.glob("*.cpp")) - {cores, memory})
    _gxx(*flags, "-O1", "-shared", "local_memory.o", *others, "-o", "libstandin.so", cwd=folder)
    return folder / "libstandin.so"


def write_project(files, folder):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def program_of(files):
    """The kernel and its host program."""
    return next(iter(files.values())) + files["main.cpp"]


def _launch(call):
    """The kernel is the last one that is defined before its launch."""
    head = call.string[: call.start()].rpartition("__global__")[2]
    mixed = re.match(r" __mix__\(1, (\d)\)", head)
    kernel, cores, arguments = call.groups()
    vectors = mixed[1] if mixed else 0
    return f"standin::Launch({cores}, stream, [&] {{ {kernel}{arguments}; }}, {vectors});"


def compile_program(text, arch, library, folder, more_flags=()):
    """g++ cannot read `<<<...>>>`, so that one statement is rewritten."""
    launched = _LAUNCH.sub(_launch, text)
    (folder / "demo.cpp").write_text(launched)
    flags = ["-std=c++17", f"-D__NPU_ARCH__={arch}", _CHECKS_AS_CALLS, *more_flags]
    _gxx(*flags, "demo.cpp", library, "-o", "demo", cwd=folder)


def compile_together(texts, arch, library, folder):
    """One program, whose argument says which of the texts to run.

    Most of the time to compile one kernel goes into the stand-in's templates, which they now share.
    """
    headers = dict.fromkeys(line for text in texts for line in _HEADER.findall(text))
    parts = [f"namespace case{n} {{\n{_HEADER.sub('', text)}}}\n" for n, text in enumerate(texts)]
    mains = ", ".join(f"case{n}::main" for n in range(len(texts)))
    main = f"int (*const MAINS[])() = {{{mains}}};\n"
    main += "int main(int, char **argv) { return MAINS[std::atoi(argv[1])](); }\n"
    compile_program("".join([*headers, *parts, main]), arch, library, folder)


def execute(folder, command=("./demo",)):
    environment = {"ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise KernelError(done.stderr)
    return done.stdout


def run_script(folder, name):
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        try:
            return runpy.run_path(f"scripts/{name}.py")
        except SystemExit as stop:
            raise KernelError(stop.code) from None


def run_compiled(files, folder, command=("./demo",)):
    """Gives the variables of gen_data.py, and the log."""
    write_project(files, folder)
    data = run_script(folder, "gen_data")
    execute(folder, command)
    run_script(folder, "verify_result")
    return data, Log(*(_rows(folder / f"{name}.csv") for name in Log._fields))


def run_project(files, arch, library, folder):
    compile_program(program_of(files), arch, library, folder)
    return run_compiled(files, folder)


def _rows(path):
    with path.open() as log:
        return [
            {key: value if key == "name" else int(value) for key, value in row.items()}
            for row in csv.DictReader(log)
        ]
