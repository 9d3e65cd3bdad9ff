"""The YAML files that users edit: scenarios, plans and presets."""

from collections.abc import Hashable
from importlib.resources.abc import Traversable
from typing import Any, TypeVar

import msgspec
import yaml

from salbridge.errors import InputError

Document = TypeVar("Document")


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error."""


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:  # PyYAML would keep the last, silently
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
            if key.value == "conditions" and isinstance(value, yaml.MappingNode):  # 007, NO and 12:30 stay as typed
                for part in (part for pair in value.value for part in pair if isinstance(part, yaml.ScalarNode)):
                    part.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def read_yaml(file: Traversable, kind: type[Document], title: str) -> Document:
    try:
        return msgspec.convert(yaml.load(file.read_bytes(), _Loader), kind, strict=False)
    except yaml.reader.ReaderError:
        raise InputError(f"{title} is not UTF-8 text. Save it again as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{title} is not valid: line {line}: {error.problem}.") from None
    except ValueError as error:
        raise InputError(f"{title} is not valid: {error}") from None
