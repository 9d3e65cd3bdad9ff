import numpy as np
import pytest

from salbridge.bridge import messages as m
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Camera, Lens, from_angles
from salbridge.simulator.graphics.capture import Capture, wide_lens
from salbridge.simulator.graphics.meshes import Material, box
from salbridge.simulator.graphics.renderer import offscreen_renderer
from salbridge.simulator.graphics.scenery import Scenery, build_scenery
from salbridge.simulator.street.scenario import load_scenario, scenario_files
from salbridge.simulator.street.world import Street
from tests import scenes

GROUND = box((-300, 300), (-1, 0), (scenes.WALL_Z, 5), Material((0.5, 0.5, 0.5), Label.ROAD))


@pytest.fixture
def renderer():
    with offscreen_renderer() as made:
        yield made


def take(renderer, camera):
    return Capture(renderer, (camera.lens.width, camera.lens.height)).take(camera)


def stage(renderer, name):
    street = Street(load_scenario(name), 1)
    renderer.load(build_scenery(street))
    renderer.pose([*street.things(), *street.site.things])
    return street


def test_it_agrees_with_a_ray_tracer(renderer):
    car, pose = scenes.Box((1.5, 0.75, -6), (4.4, 1.5, 1.8), instance=40_000), scenes.turning_head(0.3)
    red = box((-0.7, 3.7), (0, 1.5), (-6.9, -5.1), Material((1, 0, 0), Label.CAR, instance=40_000))
    wall = box((-300, 300), (0, 8), (scenes.WALL_Z - 0.01, scenes.WALL_Z), Material((0, 0, 0), Label.BUILDING))
    renderer.load(Scenery([red, GROUND, wall]))
    lens = Lens(m.Fov(*scenes.FOV), scenes.WIDTH, scenes.HEIGHT)
    seen, truth = take(renderer, Camera(lens, tuple(pose[0]), tuple(pose[1].as_quat()))), scenes.trace(pose, [car], 0)
    same = seen.classes.ravel() == truth["classes"]
    assert same.mean() > 0.9995
    assert np.array_equal(seen.instances.ravel()[same], truth["instances"][same])
    assert np.allclose(seen.depth.ravel()[same], np.nan_to_num(truth["depth"], posinf=0)[same], rtol=2e-3)
    red, green, blue = seen.rgb[seen.classes == Label.CAR].mean(axis=0)
    assert red > 150 > 10 > max(green, blue)


def test_what_stands_and_what_moves_casts_its_shadow_away_from_the_sun(renderer):
    block = box((-5, -3), (0, 2.4), (-7, -5), Material((1, 0, 0), Label.BUILDING))
    renderer.load(Scenery([GROUND, block], sun=(-0.6, 0.8, 0)))
    renderer.pose([m.Thing(1000, Label.TRUCK, (3, 1.2, -6), from_angles(0))])
    camera = Camera(wide_lens(), (0, 12, -6), from_angles(0, -np.pi / 2))
    pixels = camera.project(np.array([(x, 0, -6) for x in (-2.2, 5.4, 0.5, -7)])).astype(int)
    by_block, by_van, between, sunward = take(renderer, camera).rgb[pixels[:, 1], pixels[:, 0], 1]
    assert max(by_block, by_van) < 0.7 * min(between, sunward)


@pytest.mark.parametrize("name", scenario_files())
def test_each_street_has_its_parts_and_its_things_are_where_the_world_says(renderer, name):
    street, labels, checked = stage(renderer, name), set(), 0
    things = {thing.instance: thing for thing in (*street.things(), *street.site.things)}
    for yaw in (1.2, 0, -1.2):
        camera = Camera(wide_lens(), (0, 1.65, -1.5), from_angles(yaw))
        seen = take(renderer, camera)
        labels |= set(np.unique(seen.classes).tolist())
        for instance in things.keys() & set(np.unique(seen.instances[seen.classes >= Label.PERSON]).tolist()):
            rows, columns = np.nonzero(seen.instances == instance)
            points = camera.unproject(np.stack([columns, rows], 1) + 0.5, seen.depth[rows, columns])
            reach_m = np.linalg.norm(things[instance].size) / 2 + 0.2
            assert np.linalg.norm(points - things[instance].position, axis=1).max() < reach_m
            checked += 1
    usual = {Label.ROAD, Label.SIDEWALK, Label.BUILDING, Label.POLE, Label.TRAFFIC_SIGN, Label.VEGETATION, Label.SKY}
    assert labels >= usual | {Label.CAR, Label.PERSON} | {strip.label for strip in street.layout.strips}
    assert (Label.TRAFFIC_LIGHT in labels) == (name == "lights")
    assert checked > 5


@pytest.mark.parametrize(("name", "side"), [("van_on_road", -1), ("van_on_pavement", -1), ("far_side_hidden", 1)])
def test_a_blocker_hides_the_main_traffic_from_the_kerb(renderer, name, side):
    street = stage(renderer, name)
    lane = next(strip for strip in street.layout.strips if (strip.label, strip.direction) == (Label.ROAD, -side))
    car = m.Thing(5000, Label.CAR, (side * 22, 0.6, lane.z), from_angles(side * np.pi / 2))
    kerb_z = -1.0 if name == "van_on_pavement" else -2.4
    camera, pixels = Camera(wide_lens(), (0, 1.65, kerb_z), from_angles(-side * 1.3)), []
    for parked in ((), street.site.things):
        renderer.pose([car, *parked])
        pixels.append((take(renderer, camera).instances == 5000).sum())
    assert pixels[1] < 0.3 * pixels[0]


def test_a_light_shows_its_state(renderer):
    street = stage(renderer, "lights")
    light, shown = street.signals.things()[0], {}
    camera = Camera(wide_lens(), (light.position[0], 2.5, light.position[2] + 2), from_angles(0))
    for state in ("red", "green"):
        renderer.pose([m.Thing(light.instance, light.label, light.position, light.orientation, state=state)])
        seen = take(renderer, camera)
        lamp = seen.rgb[(seen.instances == light.instance) & (seen.classes == Label.TRAFFIC_LIGHT)].astype(int)
        shown[state] = (lamp[:, 0] - lamp[:, 1] > 150).any(), (lamp[:, 1] - lamp[:, 0] > 150).any()
    assert shown == {"red": (True, False), "green": (False, True)}
