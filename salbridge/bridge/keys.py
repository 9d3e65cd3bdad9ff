"""Keys for ZeroMQ's CURVE, by which a bridge and its clients on other computers know each other."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import zmq
from zmq.utils import z85

from salbridge.documents import Section, read_yaml
from salbridge.errors import InputError
from salbridge.outputs import new_folder

Role = Literal["bridge", "client"]
_Z85 = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}\Z")]


class Key(Section, frozen=True):
    """One side's secret, and the public key of the other."""

    format: Literal[1]
    role: Role
    secret: _Z85
    peer: _Z85

    def lock(self, socket: "zmq.Socket[bytes]") -> None:
        """Before it binds or connects."""
        socket.curve_secretkey = self.secret.encode()
        socket.curve_publickey = zmq.curve_public(self.secret.encode())
        if self.role == "bridge":
            socket.curve_server = True
        else:
            socket.curve_serverkey = self.peer.encode()

    def admits(self, public: bytes) -> bool:
        return bool(z85.encode(public) == self.peer.encode())


def make_keys(folder: Path) -> None:
    """Write bridge.key and client.key, which only this user can read."""
    bridge, client = ([half.decode() for half in zmq.curve_keypair()] for _ in range(2))
    keys = (
        Key(format=1, role="bridge", secret=bridge[1], peer=client[0]),
        Key(format=1, role="client", secret=client[1], peer=bridge[0]),
    )
    with new_folder(folder) as scratch:
        for key in keys:
            with open(
                scratch / f"{key.role}.key", "xb", opener=lambda path, flags: os.open(path, flags, 0o600)
            ) as file:
                file.write(msgspec.yaml.encode(key))


def read_key(path: Path | str, role: Role) -> Key:
    """`path` is the file, or the folder that `make_keys` wrote."""
    file = Path(path) / f"{role}.key" if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise InputError(f"The key {file} does not exist. `salbridge keys` makes a pair.")
    key = read_yaml(file, Key, f"The key {file}")
    if key.role != role:
        raise InputError(f"{file} is the {key.role}'s key. Give {role}.key, from the same `salbridge keys`.")
    return key
