"""The firmware's number parser against Python's."""

import random
import struct
import subprocess
from decimal import Decimal

import numpy as np
import pytest

from lufe_edge.files import packaged
from tests.support import SANITISED, STRICT, require

MAIN = r"""
#include <stdio.h>
#include <string.h>
#include "lufe_decimal.h"
int main(void) {
    static lufe_decimal_t number;
    for (int c; (c = getchar()) != EOF;) {
        float value;
        unsigned bits;
        if (c != '\n') lufe_decimal_add(&number, (uint8_t)c);
        else if (!lufe_decimal_finish(&number, &value)) puts("-1");
        else memcpy(&bits, &value, 4), printf("%u\n", bits);
    }
}
"""


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    require("cc")
    folder, lib = tmp_path_factory.mktemp("decimal"), packaged("firmware") / "lib"
    (folder / "main.c").write_text(MAIN)
    includes = [f"-I{lib / 'lufe'}", f"-I{lib / 'lufe_link'}"]
    sources = [folder / "main.c", lib / "lufe_link" / "lufe_decimal.c"]
    program = folder / "parse"
    subprocess.run(["cc", *SANITISED, *STRICT, *includes, *sources, "-o", program], check=True)

    def run(texts):
        lines = "".join(f"{text}\n" for text in texts).encode()
        output = subprocess.run([program], input=lines, capture_output=True, check=True).stdout
        return dict(zip(texts, map(int, output.split()), strict=True))

    return run


def on_host(texts):
    with np.errstate(over="ignore"):
        bits = np.array([float(text) for text in texts]).astype(np.float32).view(np.uint32)
    return dict(zip(texts, bits.tolist(), strict=True))


def as_float(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


def test_named_cases(parse):
    texts = [
        *("0", "-0", "+7", "007", "1.", ".5", "-.5e1", "1e-05", "1E+5", "16777217", "16777219"),
        *("3.4028235e38", "3.4028236e38", "1e38", "1e39", "1e-45", "7e-46", "7.1e-46", "0e999"),
        *("1.17549435e-38", "1e99999999999", "1e-99999999999", "nan", "NaN", "-Inf", "INFINITY"),
        *("9" * 200, "0." + "0" * 200 + "1", "0." + "0" * 200 + "1e201", "1" + "0" * 200 + "e-200"),
    ]
    assert parse(texts) == on_host(texts)


def test_random_decimals(parse):
    draw, texts = random.Random(0), []
    for _ in range(30_000):
        digits = str(draw.randrange(10 ** draw.randint(1, 30)))
        point = draw.randint(0, len(digits))
        exponent = draw.choice(["", f"e{draw.randint(-70, 45)}"])
        texts.append(f"{draw.choice('+-')}{digits[:point]}.{digits[point:]}{exponent}")
    assert parse(texts) == on_host(texts)


def test_halfway_between_two_floats(parse):
    """Here it shows that the host rounds twice, to a double and then to a float."""
    draw, texts = random.Random(0), []
    for _ in range(5000):
        bits = draw.randrange(0x7F7FFFFF)
        half = (as_float(bits) + as_float(bits + 1)) / 2
        texts += [repr(half), f"{half:.18e}", f"{Decimal(half):e}", f"{half:.8e}"]
        texts += [repr(float(np.nextafter(half, side))) for side in (0, np.inf)]
    assert parse(texts) == on_host(texts)


def test_what_is_no_number(parse):
    texts = [
        *("-", ".", "-.", "e5", ".e5", "1e", "1e+", "1e1.5", "1e1e1", "--1", "1-", "1.2.3", "0x10"),
        *("1;2", "n", "na", "nana", "infi", "infinityy", "ovf", "1f", "\uff11", "nan\0", "1" * 255),
    ]
    assert parse(texts) == dict.fromkeys(texts, -1)
