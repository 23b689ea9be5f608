"""`lufe-edge demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lufe_edge.cli.console import out, progress_bar
from lufe_edge.cli.flags import Force
from lufe_edge.errors import CheckFailed
from lufe_edge.files import write_atomically
from lufe_edge.outputs import MODEL, FileType, check_outputs

if TYPE_CHECKING:
    from lufe_edge.model import Model

_SIDE = 8  # pixels
_TEST_ROWS = 360


def demo(
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to keep its files.")
    ] = Path("lufe-demo"),
    force: Force = False,
) -> None:
    """Do the whole job on handwritten digits, with no board."""
    from lufe_edge.codegen.packages import export
    from lufe_edge.model import save
    from lufe_edge.report.training.terminal import describe_training
    from lufe_edge.training import request, run
    from lufe_edge.training.options import Options

    model_file = folder / "digits.json"
    check_outputs([(model_file, MODEL)], force=force)
    _step(1, "Train: an 8x8 optical sensor, of which the device will read only 16 pixels")
    train_file, test_file = _write_digits(folder, force)
    # At 8 bits, or on leaving out a blank pixel, training would advise flags that the demo lacks.
    options = Options(k=16, bits=16, learner="svm+", board="uno", effort="quick", keep=("*",))
    with progress_bar(in_logs=False) as progress:
        result = run.train(
            request.read(train_file, options, test=test_file), options, progress=progress
        )
    model = result.model
    save(model, model_file)
    out.print(describe_training(result))
    out.print("\nThe pixels that it reads (#). The others only taught it:")
    for row in range(_SIDE):
        marks = ("#" if _pixel(row, column) in model.features else "." for column in range(_SIDE))
        out.print("   ", *marks)

    _step(2, "Export: fixed-point C, with no heap and no floating-point arithmetic")
    export(model, folder / "digits-c", force=force)
    out.print(f"The model is {model_file}, and its C is in {folder / 'digits-c'}.")

    _step(3, "Stream and verify: the firmware's serial loop, built for this computer")
    _stream(model, test_file)

    _step(4, "With an Arduino Uno plugged in, the same on the board")
    _show_command("flash", model_file, "--board", "uno")
    _show_command("stream", model_file, test_file, "--port", "PORT")


def _step(number: int, title: str) -> None:
    out.print(("\n" if number > 1 else "") + f"{number}. {title}", style="bold cyan")


def _pixel(row: int, column: int) -> str:
    return f"pixel_{row}_{column}"


def _write_digits(folder: Path, force: bool) -> tuple[Path, Path]:
    from sklearn.datasets import load_digits

    digits = load_digits(as_frame=True).frame.rename(columns={"target": "label"}).astype(int)
    files = folder / "digits.train.csv", folder / "digits.test.csv"
    parts = digits[:-_TEST_ROWS], digits[-_TEST_ROWS:]
    texts = {file: rows.to_csv(index=False) for file, rows in zip(files, parts, strict=True)}
    check_outputs(
        [(file, FileType.exactly("the demo's data", texts[file])) for file in files], force=force
    )
    for file, text in texts.items():
        write_atomically(file, text)
    return files


def _stream(model: "Model", test_file: Path) -> None:
    from lufe_edge.data import read_inputs
    from lufe_edge.device.run.native import connect_native
    from lufe_edge.device.run.parity import judge
    from lufe_edge.device.run.running import TargetRun
    from lufe_edge.report.verification import summary

    table = read_inputs(test_file, model)
    rows = table.dense(), table.starts()
    with connect_native(model) as device:
        answers = device.answer(*rows)
    assert table.labels is not None
    for row in range(5):
        label, confidence = model.classes[answers.classes[row]], answers.confidence[row]
        out.print(f"    sent a {table.labels[row]}; the device says {label}, {confidence}% sure")
    out.print("    ...")
    verdict = judge(model, *rows, table.labels, TargetRun(answers, {}, None))
    out.print(summary(verdict, model, "the native build", None))
    if verdict.mismatches:
        raise CheckFailed("The C does not match the host", "Report it as a bug")


def _show_command(*arguments: str | Path) -> None:
    """As it can be typed here, where the program need not be on the PATH."""
    program = ["lufe-edge"] if shutil.which("lufe-edge") else [sys.executable, "-m", "lufe_edge"]
    out.print("   ", shlex.join([*program, *map(str, arguments)]))
