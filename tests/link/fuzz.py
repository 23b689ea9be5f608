"""Fuzz the firmware's parsers under ASan and UBSan: python -m tests.link.fuzz [SECONDS]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from lufe_edge.device.run.native import link_sources
from lufe_edge.files import packaged
from tests.models import random_model, random_signal_model

MODELS = {
    "table": lambda: random_model(k=3, n_classes=5),
    "signal": lambda: random_signal_model(window=4, hop=2),
}
HELLO = b"\xf8\x08\x01\0\0abcd\x01"
SEEDS = [
    b"1.5e-3 -2,nan\r\n" * 5,
    b"-1234567890.12345678901234567890e+28,Infinity,,\n\n",
    HELLO + b"".join(b"\xf8\x0f\x05%c\0" % n + bytes(range(60, 72)) for n in (0, 1, 2, 3, 3, 9)),
]


def fuzz(kind, folder, *options):
    """Returns the finished run, whose report is in `stderr`. Findings stay in `folder`."""
    program, corpus = folder / "fuzz_link", folder / "corpus"
    flags = ["-g", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    harness = packaged("firmware") / "fuzz" / "fuzz_link.c"
    sources = link_sources(MODELS[kind](), folder)
    subprocess.run(["clang", *flags, *sources, harness, "-o", program], check=True)
    corpus.mkdir()
    for number, seed in enumerate(SEEDS):
        (corpus / str(number)).write_bytes(seed)
    command = [program, corpus, "-timeout=20", "-max_len=700", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


if __name__ == "__main__":
    seconds = int(sys.argv[1]) if len(sys.argv) > 1 else 600
    for kind in MODELS:
        folder = Path(tempfile.mkdtemp(prefix="fuzz-link-"))
        run = fuzz(kind, folder, f"-max_total_time={seconds}")
        if run.returncode:
            sys.exit(f"{run.stderr}\nThe failing input is in {folder}")
        print(f"{kind}: {run.stderr.splitlines()[-1]}", flush=True)
