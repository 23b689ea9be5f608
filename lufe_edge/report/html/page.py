"""One self-contained page: no script, and nothing to fetch."""

import base64
from functools import cache
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from lufe_edge.files import packaged, write_atomically
from lufe_edge.report.plots import image


def write_page(template: str, path: Path, **context: object) -> None:
    """Fill a file of `templates/report/`. Every value is escaped, so users' text stays text."""
    write_atomically(path, _environment().get_template(template).render(context))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(packaged("templates") / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "embedded": _embedded,
        "percent": "{:.1%}".format,
        "rounded": _rounded,
        "count": "{:,}".format,
    }
    return environment


def _rounded(value: float) -> str:
    """Three figures or so, and no exponent for numbers of everyday size."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _embedded(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(image(figure, 'svg')).decode()}"
