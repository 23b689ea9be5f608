"""Fuzz the firmware's parsers under ASan and UBSan: python -m tests.link.fuzz [SECONDS]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from lufe_edge.codegen.updates import update_bytes
from lufe_edge.device.heads import interface_of
from lufe_edge.device.run.native import link_sources
from lufe_edge.files import packaged
from tests.adapt.models import with_everything_learnt
from tests.adapt.sequences import of_kind
from tests.models import random_model, random_signal_model

MODELS = {
    "table": lambda: random_model(k=3, n_classes=5),
    "signal": lambda: random_signal_model(window=4, hop=2),
    "records": lambda: of_kind("two classes").replace(updatable=True),
}
RECORD_KINDS = ["window", "regressor", "rbf", "votes", "detector", "8-bit detector"]
HELLO = b"\xf8\x08\x01\0\0abcd\x01"
SEEDS = [
    b"1.5e-3 -2,nan\r\n" * 5,
    b"-1234567890.12345678901234567890e+28,Infinity,,\n\n",
    HELLO + b"".join(b"\xf8\x0f\x05%c\0" % n + bytes(range(60, 72)) for n in (0, 1, 2, 3, 3, 9)),
    HELLO + b"\xf8\x03\x08\0\0\xf8\x0a\x09\0\0U\x10\0\0\0ab\xf8\x07\x0a\0\0\x10\0\0\0",
]


def fuzz(kind, folder, *options):
    """Returns the finished run, whose report is in `stderr`. Findings stay in `folder`."""
    sources = link_sources(MODELS[kind](), folder)
    return _run("fuzz_link", sources, SEEDS, folder, "-max_len=700", *options)


def fuzz_records(kind, folder, *options):
    """The same for updates and learnt state, which it forges as an attacker would."""
    model, learnt = of_kind(kind), with_everything_learnt(of_kind(kind))
    link_sources(model.replace(updatable=True), folder)
    truth = [] if model.head.task == "anomaly" else ["number"]
    answer, given = f"{interface_of(model).row_call}(values, NULL)", ["values", *truth]
    if model.front.keeps_samples:
        answer, given = "model_result()", truth
    macros = f"-DANSWER(values)={answer}", f"-DLEARN(values,number)=model_learn({','.join(given)})"
    seeds = [bytes([options]) + update_bytes(learnt) for options in (3, 7)]
    seeds += [bytes([options]) + learnt.saved_learning() for options in (2, 6)]
    return _run(
        "fuzz_records", [*macros, "-I", folder, folder / "model.c"], seeds, folder, *options
    )


def _run(harness, sources, seeds, folder, *options):
    program, corpus = folder / harness, folder / "corpus"
    flags = ["-g", "-O0", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    source = packaged("firmware") / "fuzz" / f"{harness}.c"
    subprocess.run(["clang", *flags, *sources, source, "-o", program], check=True)
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    command = [program, corpus, "-timeout=20", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


if __name__ == "__main__":
    seconds = int(sys.argv[1]) if len(sys.argv) > 1 else 600
    for start, kinds in (fuzz, MODELS), (fuzz_records, RECORD_KINDS):
        for kind in kinds:
            folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
            run = start(kind, folder, f"-max_total_time={seconds}")
            if run.returncode:
                sys.exit(f"{run.stderr}\nThe failing input is in {folder}")
            print(f"{start.__name__}, {kind}: {run.stderr.splitlines()[-1]}", flush=True)
