"""Reports: each is one HTML file with its pictures inside."""

from pathlib import Path

import jinja2


def write_page(path: Path, template: str, **values: object) -> None:
    loader = jinja2.PackageLoader("salbridge.workflows")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    path.write_text(templates.get_template(template).render(values), encoding="utf-8")
