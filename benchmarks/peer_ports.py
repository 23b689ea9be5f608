"""scikit-learn models as C through other exporters, each behind `int peer(const float *row)`."""

import contextlib
import re
import tempfile
from dataclasses import dataclass
from typing import Any

import emlearn
import m2cgen
import micromlgen
from sklearn.svm import LinearSVC

from lufe_edge.codegen.rendering import c_list
from lufe_edge.device.run.batch import Job

JOB = Job("peer(row)", prelude="int peer(const float *row);")


@dataclass(frozen=True)
class Port:
    sources: dict[str, str]
    flags: tuple[str, ...] = ()


def with_m2cgen(svc: Any, scaler: Any = None) -> Port:
    """Its doubles become floats, or a Cortex-M4F could not use its FPU. On AVR they are anyway."""
    code = m2cgen.export_to_c(_collapsed(svc) if svc.kernel == "linear" else svc)
    code = _single_precision(code.replace("double", "float"))
    n = len(svc.classes_)
    if n == 2:
        body = "return score(x) > 0;"
    else:  # it gives libsvm's scores for each pair, and leaves the vote to its user
        body = f"""
            float scores[{n * (n - 1) // 2}], *next = scores;
            unsigned char votes[{n}] = {{0}};
            int best = 0;
            score(x, scores);
            for (int i = 0; i < {n}; i++) {{
                for (int j = i + 1; j < {n}; j++) votes[*next++ > 0 ? i : j]++;
                if (votes[i] > votes[best]) best = i;
            }}
            return best;"""
    return Port({"peer.c": code + entry(scaler, body)}, ("-fsingle-precision-constant",))


def with_micromlgen(svc: Any, scaler: Any = None) -> Port:
    """With the includes that it needs on AVR, and in single precision as above."""
    code = micromlgen.port(svc).replace("#pragma once", "#include <math.h>\n#include <stdint.h>")
    code = _single_precision(code.replace("<cstdarg>", "<stdarg.h>"))
    call = entry(scaler, "return Eloquent::ML::Port::SVM().predict(x);")
    return Port({"peer.cpp": f'{code}\nextern "C" {{{call}}}'}, ("-fsingle-precision-constant",))


def with_emlearn(estimator: Any, scaler: Any = None) -> Port:
    is_forest = hasattr(estimator, "estimators_")
    how = {"method": "inline", "dtype": "float"} if is_forest else {"method": "loadable"}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # it builds in ./tmp
        code = emlearn.convert(estimator, **how).save(name="ported")
    call = entry(scaler, f"return ported_predict(x, {estimator.n_features_in_});")
    return Port({"peer.c": code + call}, (f"-I{emlearn.includedir}",))


def _collapsed(svc: Any) -> LinearSVC:
    """The same scores as one dot product each. Given the SVC, m2cgen would write every vector."""
    linear = LinearSVC()
    linear.coef_, linear.intercept_ = svc.coef_, svc.intercept_
    return linear


def _single_precision(code: str) -> str:
    return re.sub(r"\b(exp|pow)\(", r"\1f(", code)


def entry(scaler: Any, body: str) -> str:
    """None of these exports a scaler, so it is written as a user would."""
    scaling = "float *x = (float *)row;"
    if scaler is not None:
        k = len(scaler.mean_)
        scaling = f"""
            static const float mean[] = {c_list(scaler.mean_)};
            static const float gain[] = {c_list(1 / scaler.scale_)};
            float x[{k}];
            for (int i = 0; i < {k}; i++) x[i] = (row[i] - mean[i]) * gain[i];"""
    return f"\nint peer(const float *row) {{ {scaling} {body} }}\n"
