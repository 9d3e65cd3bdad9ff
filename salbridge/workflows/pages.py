"""Reports: each is one HTML file with its pictures inside."""

from functools import cache
from pathlib import Path

import jinja2


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("salbridge.workflows")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def write_page(path: Path, template: str, **values: object) -> None:
    path.write_text(render(template, **values), encoding="utf-8")
