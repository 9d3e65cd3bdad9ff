"""Reports: each is one HTML file with its pictures inside."""

import base64
from pathlib import Path

import cv2
import jinja2

from salbridge.pictures import Picture, encode_picture


def picture_uri(picture: Picture, width: int = 400) -> str:
    size = width, max(1, width * picture.shape[0] // picture.shape[1])
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return "data:image/jpeg;base64," + base64.b64encode(encode_picture(small, ".jpg")).decode()


def write_page(path: Path, template: str, **values: object) -> None:
    loader = jinja2.PackageLoader("salbridge.workflows")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    path.write_text(templates.get_template(template).render(values), encoding="utf-8")
