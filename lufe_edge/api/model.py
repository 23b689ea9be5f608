"""A deployable model, with everything that can be done with one."""

import io
import logging
import os
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lufe_edge import model as core
from lufe_edge.api.adapting import adapted
from lufe_edge.boards import find_board
from lufe_edge.codegen import packages
from lufe_edge.codegen.updates import update_bytes
from lufe_edge.data import ReadFlags, ReadOptions, Source, Table, read_inputs
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.flashing import as_attached, upload_and_confirm, usable_port
from lufe_edge.device.link.client import Device, connect
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT
from lufe_edge.device.run.parity import verify_port, verify_target
from lufe_edge.device.run.targets import find_target
from lufe_edge.errors import LufeError
from lufe_edge.evaluation.answered import answers_to, onsets_of
from lufe_edge.model.heads import typed_labels
from lufe_edge.outputs import MODEL, PAGE, check_outputs
from lufe_edge.report import inspection, verification
from lufe_edge.terminal import PlainConsole

if TYPE_CHECKING:
    from lufe_edge.report.evaluation import Findings
    from lufe_edge.training.result import TrainingResult

log = logging.getLogger(__name__)

AnyPath = str | os.PathLike[str]


class Model:
    """Get one from `train`, `load` or `from_sklearn`.

    Wherever a method takes `X`, it may be a data frame, an array, a file or a folder. Columns are
    matched by name; an array has either every column of the training data, or just `inputs`.
    Those methods also take `missing`, `skip_bad_rows` and `channels`, as the commands do. Those
    that write replace only what lufe-edge wrote, unless given `force`.
    """

    def __init__(self, model: core.Model, training: "TrainingResult | None" = None) -> None:
        self._model, self._training = model, training

    def __repr__(self) -> str:
        model = self._model
        kind = f"{model.bits}-bit {model.scorer.kind} {model.head.noun}"
        return f"<lufe_edge.Model {model.hash}: {kind}, {len(model.features)} features>"

    @property
    def hash(self) -> str:
        return self._model.hash

    @property
    def features(self) -> list[str]:
        """The selected features, in the order that the device takes them."""
        return list(self._model.features)

    @property
    def inputs(self) -> list[str]:
        """The columns that the device is given: the features, or a signal's channels."""
        return list(self._model.inputs)

    @property
    def classes_(self) -> NDArray[Any]:
        return typed_labels(self._model.classes)

    def inspect(self) -> dict[str, Any]:
        """What `lufe-edge inspect --json` prints."""
        return inspection.facts(self._model)

    def predict(
        self, X: Source, *, use_float: bool = False, smooth: int = 1, **reading: Unpack[ReadFlags]
    ) -> NDArray[Any]:
        """The device's label or value for each row, or for each window of a signal."""
        return self._model.head.predictions(self._answer(X, use_float, reading, smooth).fields)

    def predict_proba(self, X: Source, **reading: Unpack[ReadFlags]) -> NDArray[np.float64]:
        """A column for each of `classes_`. The answer's entry is the device's confidence."""
        answers, model = self._answer(X, False, reading), self._model
        return model.head.probabilities(answers.fields, answers.scores / model.scorer.unit)

    def answers(
        self, X: Source, *, use_float: bool = False, smooth: int = 1, **reading: Unpack[ReadFlags]
    ) -> pd.DataFrame:
        """What `lufe-edge predict` prints, indexed by the row that completed each answer."""
        table = self._read(X, reading)
        answers = answers_to(self._model, table, use_float=use_float, smooth=smooth)
        rows = answers.rows if table.serials is None else table.serials[answers.rows]
        head = self._model.head
        cells = head.cells(answers.fields)
        columns = {
            **{name: [np.nan if cell is None else cell for cell in cells[name]] for name in cells},
            head.headings[0]: head.predictions(answers.fields),
            "flags": [" ".join(core.flag_names(flags)) for flags in answers.flags.tolist()],
        }
        if answers.spans is None:
            return pd.DataFrame(columns, index=rows)
        rows = rows if table.row_numbers is None else table.row_numbers[answers.rows] - 1
        seconds = onsets_of(self._model, table, answers.spans).round(2)
        sounds = pd.DataFrame(columns | {"seconds": seconds}, index=rows)
        other = self._model.front.unanswered_class
        return sounds.loc[[cell != other for cell in cells[head.headings[0]]]]

    def score(self, X: Source, y: Any = None, **reading: Unpack[ReadFlags]) -> float:
        """The device's accuracy, R² or AUROC. `y` holds the truth, if no column of X does."""
        if (score := self._findings(X, y, reading).score) is None:
            raise LufeError(
                "Nothing says which of these labels are normal",
                "Name them, as in evaluate(X, y, normal=...)",
            )
        return score

    def evaluate(
        self,
        X: Source,
        y: Any = None,
        *,
        normal: Any = (),
        smooth: int = 1,
        **reading: Unpack[ReadFlags],
    ) -> dict[str, Any]:
        """What `lufe-edge evaluate --json` prints. `normal` is one label, or several."""
        return self._findings(X, y, reading, label_texts(normal), smooth).facts

    def save(self, path: AnyPath, *, force: bool = False) -> None:
        check_outputs([(Path(path), MODEL)], force=force)
        core.save(self._model, Path(path))

    def export(
        self,
        folder: AnyPath,
        *,
        name: str = "model",
        format: str = "c",
        sensors: AnyPath | None = None,
        updatable: bool = False,
        force: bool = False,
    ) -> list[Path]:
        """Write the C, as `lufe-edge export` does. Returns the files."""
        model = self._model.replace(updatable=updatable)
        return packages.export(model, folder, name, format, force=force, sensors=sensors)

    def verify(
        self,
        X: Source,
        *,
        target: str | None = None,
        port: str | None = None,
        baud: int = DEFAULT_BAUD,
        **reading: Unpack[ReadFlags],
    ) -> dict[str, Any]:
        """What `lufe-edge verify --json` prints. With no target and no port, the C runs here."""
        if target is not None and port is not None:
            raise LufeError("verify needs one place to run the C", "Give a target or a port")
        table = self._read(X, reading)
        rows = self._model, table.dense(), table.starts(), table.labels
        if port is not None:
            return verification.facts(verify_port(port, baud, *rows), self._model, port=port)
        name = find_target(target or "native").name
        return verification.facts(verify_target(name, *rows), self._model, target=name)

    def flash(
        self,
        board: AnyPath,
        *,
        port: str | None = None,
        toolchain: str = "platformio",
        baud: int = DEFAULT_BAUD,
        updatable: bool = False,
    ) -> str:
        """Build, upload and confirm the hash. Returns the port on which the board answered."""
        model, chosen = self._model.replace(updatable=updatable), find_board(os.fspath(board))
        port = usable_port(chosen, port, baud)
        chosen = as_attached(chosen, port)
        with tempfile.TemporaryDirectory(prefix="lufe-edge-", ignore_cleanup_errors=True) as folder:
            build = build_firmware(model, chosen, Path(folder), toolchain, baud)
            return upload_and_confirm(build, model, port, baud)

    def adapt(
        self,
        X: Source,
        y: Any = None,
        *,
        teacher: Source | None = None,
        normal: Any = (),
        port: str | None = None,
        baud: int = DEFAULT_BAUD,
        **reading: Unpack[ReadFlags],
    ) -> "Model":
        """A new model, which has learnt these examples. With a `port`, so has that board."""
        board = None if port is None else self.connect(port, baud=baud)
        options, labels = ReadOptions.of(**reading), label_texts(normal)
        result = adapted(self._model, X, options, y=y, teacher=teacher, normal=labels, board=board)
        log.info(" ".join(result.sentences))
        return Model(result.model)

    def update(self, port: str, *, baud: int = DEFAULT_BAUD) -> None:
        """Send it to a board that was flashed with `updatable`, and confirm the hash."""
        with connect(port, self._model, baud=baud, replacing=True):
            pass

    def update_bytes(self) -> bytes:
        """What `lufe-edge update -o` writes, for `model_update` in C."""
        return update_bytes(self._model)

    def connect(
        self, port: str, *, baud: int = DEFAULT_BAUD, timeout: float = DEFAULT_TIMEOUT
    ) -> AbstractContextManager[Device]:
        """A board that runs this model. It has `predict` and `classes_`, like an estimator."""
        return connect(port, self._model, baud=baud, timeout=timeout)

    def summary(self) -> str:
        """What `train --verbose` prints; for a model not just trained, what `inspect` does."""
        text = io.StringIO()
        console = PlainConsole(file=text, width=100, color_system=None)
        if self._training is None:
            console.print(inspection.description(self._model))
        else:
            from lufe_edge.report.training.terminal import describe_training

            console.print(describe_training(self._training, verbose=True))
        return text.getvalue()

    def report(self, path: AnyPath, *, force: bool = False) -> None:
        """Write the page of `lufe-edge train --report`."""
        if self._training is None:
            raise LufeError(
                "A report needs the results of training, which a model file does not keep",
                "Call report on the model that train returns",
            )
        from lufe_edge.report.html import write_training_report

        check_outputs([(Path(path), PAGE)], force=force)
        write_training_report(self._training, Path(path))

    def _read(self, X: Source, reading: ReadFlags, y: Any = None) -> Table:
        return read_inputs(X, self._model, y, options=ReadOptions.of(**reading))

    def _findings(
        self, X: Source, y: Any, reading: ReadFlags, normal: tuple[str, ...] = (), smooth: int = 1
    ) -> "Findings":
        from lufe_edge.report.evaluation import evaluate

        return evaluate(self._model, self._read(X, reading, y), normal, smooth)

    def _answer(
        self, X: Source, use_float: bool, reading: ReadFlags, smooth: int = 1
    ) -> core.Answers:
        return answers_to(self._model, self._read(X, reading), use_float=use_float, smooth=smooth)


def label_texts(labels: Any) -> tuple[str, ...]:
    """One label or several, which may be numbers, as the command line would give them."""
    return tuple(map(str, np.atleast_1d(labels).tolist()))


def load(path: AnyPath) -> Model:
    """Read a model file, and check it in full."""
    return Model(core.load(Path(path)))
