"""Compile a generated project against the stand-in, run it, and check it as its user would."""

import contextlib
import csv
import io
import re
import runpy
import subprocess
from pathlib import Path

STANDIN = Path(__file__).parent / "standin"
_SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_FLAGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{STANDIN}", *_SANITIZED]
_LAUNCH = re.compile(r"(\w+)<<<(\w+), 0, stream>>>(\([^;]*\));")


class KernelError(AssertionError):
    """The stand-in aborted, or the output is not numpy's."""


def _gxx(*arguments, cwd):
    done = subprocess.run(["g++", *_FLAGS, *arguments], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def build_standin(folder):
    """Its objects, as one shared library so that linking a kernel is quick."""
    sources = sorted(STANDIN.glob("*.cpp"))
    _gxx("-std=c++20", "-Og", "-fPIC", "-shared", *sources, "-o", "libstandin.so", cwd=folder)
    return folder / "libstandin.so"


def write_project(files, folder):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def compile_program(text, arch, library, folder):
    """g++ cannot read `<<<...>>>`, so that one statement is rewritten."""
    launched = _LAUNCH.sub(r"standin::Launch(\2, stream, [&] { \1\3; });", text)
    (folder / "demo.cpp").write_text(launched)
    _gxx("-std=c++17", f"-D__NPU_ARCH__={arch}", "demo.cpp", library, "-o", "demo", cwd=folder)


def execute(folder, *arguments):
    environment = {"ASAN_OPTIONS": "detect_leaks=0"}
    command = ["./demo", *arguments]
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


def run_project(files, arch, library, folder):
    """Gives the variables of gen_data.py, and a row for each copy that a core issued."""
    write_project(files, folder)
    kernel = next(iter(files.values()))
    compile_program(kernel + files["main.cpp"], arch, library, folder)
    data = run_script(folder, "gen_data")
    execute(folder)
    run_script(folder, "verify_result")
    with (folder / "copies.csv").open() as log:
        return data, [
            {key: int(value) for key, value in row.items()} for row in csv.DictReader(log)
        ]
