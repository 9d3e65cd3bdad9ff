"""Labs with two computers."""

import os
import re
import subprocess
import sys

import psutil
import pytest

from salbridge import Client, DeliveryError, InputError
from salbridge.bridge import messages as m
from salbridge.bridge.keys import make_keys, read_key
from salbridge.workflows.serve import background_bridge
from tests.rigs import AHEAD, FOV, HERE, Stranger, picture, refusal, salbridge, segments
from tests.wires import Wire


@pytest.fixture
def keys(tmp_path):
    make_keys(tmp_path / "keys")
    return tmp_path / "keys"


def test_by_default_nothing_listens_beyond_loopback(launch, model, tmp_path):
    server = launch("serve", "--listen", "localhost:*", "--model", model, cwd=tmp_path)
    next(line for line in server.stdout if "console is at" in line)
    family = [top := psutil.Process(server.pid), *top.children(recursive=True)]
    hosts = [each.laddr.ip for process in family for each in process.net_connections() if each.status == "LISTEN"]
    assert hosts == ["127.0.0.1"] * 2
    assert m.DEFAULT_ADDRESS.startswith("tcp://127.0.0.1:")


@pytest.mark.parametrize("host", ["0.0.0.0", "*", "eth0", "127.example.org", "192.168.1.5"])
def test_listening_elsewhere_needs_keys(host):
    with pytest.raises(InputError, match="salbridge keys"), background_bridge(None, address=f"{host}:0"):
        pass


@pytest.mark.parametrize("locked", [False, True])
def test_with_keys_nothing_can_be_overheard(keys, recordings, locked):
    key = keys if locked else None
    with (
        background_bridge(recordings, key=key) as server,
        Wire(server.address, overhear=True) as wire,
        Client(wire.address, key=key) as sim,
    ):
        sim.start_trial(0, "a-pseudonym")
        sim.send_frame(1, picture(), HERE, AHEAD, FOV)
    assert [secret in wire.overheard for secret in (b"a-pseudonym", picture().tobytes()[:32])] == [not locked] * 2
    (segment,) = segments(recordings)
    assert bytes(segment.parts(segment.of(m.Frame)[0])[0]) == picture().tobytes()


def test_only_the_bridges_own_client_key_gets_in(keys, tmp_path, recordings, caplog):
    make_keys(tmp_path / "other")
    knows_the_bridge = tmp_path / "half.key"
    others, ours = (read_key(folder, "client") for folder in (tmp_path / "other", keys))
    knows_the_bridge.write_text(f"{{format: 1, role: client, secret: '{others.secret}', peer: '{ours.peer}'}}")
    with background_bridge(recordings, key=keys) as server:
        for key, named in ((None, "needs a key"), (tmp_path / "other", "this key"), (knows_the_bridge, "this key")):
            with pytest.raises(DeliveryError, match=named), Client(server.address, key=key, timeout=1) as sim:
                sim.send_gaze(0, None)
    assert not list(recordings.iterdir())
    assert "its key is not this bridge's" in caplog.text


def test_key_files_are_private_and_read_as_people_save_them(keys, tmp_path):
    assert os.name != "posix" or {file.stat().st_mode & 0o077 for file in keys.iterdir()} == {0}
    text, copy = (keys / "client.key").read_text(), tmp_path / "copy.key"
    for encoding in ("utf-8-sig", "utf-16"):
        copy.write_text(text, encoding, newline="\r\n")
        assert read_key(copy, "client") == read_key(keys, "client")
    copy.write_text(text[:-9])
    with pytest.raises(InputError, match="is not valid"):
        read_key(copy, "client")
    with pytest.raises(InputError, match=r"Give bridge\.key"):
        read_key(keys / "client.key", "bridge")
    assert "only its own computer" in refusal("relay", "127.0.0.1:1", "--key", keys, "--listen", "0.0.0.0:0")


def test_a_client_without_curve_goes_through_a_relay_and_outlives_it(keys, recordings, launch):
    def relay(listen):
        process = launch("relay", server.address, "--key", keys / "client.key", "--listen", listen)
        return process, re.search(r"tcp://[\d.:]+", process.stdout.readline())[0]

    with background_bridge(recordings, key=keys) as server:
        process, address = relay("127.0.0.1:*")
        with Stranger(address) as stranger, Client(address) as sim:
            while not stranger.socket.poll(250):
                stranger.send("hello", protocol=1, stream="stranger")
            assert stranger.expect("welcome")["recording"]
            for t in range(40):
                sim.send_frame(t, picture(t, 640, 480), HERE, AHEAD, FOV)
                if t == 10:
                    sim.flush()
                if t == 20:
                    process.kill()
                    process.wait()
            relay(address)
    (segment,) = segments(recordings)
    assert [bytes(segment.parts(f)[0]) for f in segment.messages] == [picture(t, 640, 480).tobytes() for t in range(40)]


TWO_COMPUTERS = """
set -e
ip link set lo up
unshare --net sleep 60 & other=$!
trap 'kill $other $serve $relay' EXIT
until [ "$(readlink /proc/$other/ns/net)" != "$(readlink /proc/$$/ns/net)" ]; do sleep 0.01; done
there="nsenter --net --target $other"
ip link add here type veth peer name there netns $other
ip address add 192.0.2.1/24 dev here && ip link set here up
$there sh -c 'ip link set lo up && ip address add 192.0.2.2/24 dev there && ip link set there up'
$0 -m salbridge serve --listen tcp://0.0.0.0:5555 --key salbridge-keys/bridge.key & serve=$!
$there $0 -m salbridge relay tcp://192.0.2.1:5555 --key salbridge-keys/client.key & relay=$!
$there $0 -c 'import salbridge; sim = salbridge.Client(); sim.send_gaze(7, None); sim.close()'
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs network namespaces")
def test_the_commands_that_keys_prints_join_two_computers(tmp_path, recordings):
    advice = salbridge("keys", cwd=tmp_path).replace('"', "")
    assert "salbridge serve --listen tcp://0.0.0.0:5555 --key salbridge-keys/bridge.key" in advice
    line = ["unshare", "--map-root-user", "--net", "sh", "-c", TWO_COMPUTERS, sys.executable]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    assert segments(recordings)[0].messages == [m.Gaze(seq=1, time_ns=7)]
