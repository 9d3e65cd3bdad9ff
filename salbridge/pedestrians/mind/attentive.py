"""The built-in policy. The task turns the head, predicted attention moves the eyes, and beliefs move the feet."""

import math

import numpy as np

from salbridge.bridge.classes import VEHICLES, Label
from salbridge.bridge.geometry import from_angles, wrapped, yaw_of
from salbridge.bridge.messages import Thing
from salbridge.pedestrians.behaviour import Traits
from salbridge.pedestrians.mind import gaps
from salbridge.pedestrians.mind.beliefs import Beliefs
from salbridge.pedestrians.mind.checking import Checks
from salbridge.pedestrians.mind.eyes import Eyes, uncertainty
from salbridge.pedestrians.mind.way import Point, Stretch, Way, plan
from salbridge.pedestrians.policy import Move, Pedestrian, Percept

_KERB_M, _NEAR_KERB_M, _CHECKING_FROM_M, _GOAL_M = 0.45, 0.9, 5.0, 0.4
_FIXATION_S, _LONGEST_FRAME_S = 0.17, 0.5
_HEAD_PER_S, _PITCH = math.radians(240), -0.05
_PATIENCE_S, _LEAST_CAUTION, _PATIENT_CAUTION = 30.0, 0.6, 1.1
_HORIZON_S = {False: 6.0, True: 3.0}  # by `risky`: lanes that are further off are left until one gets there
_ZEBRA_BRAKING = {False: 1.0, True: 2.0}  # the m/s² that a driver is trusted with
_ENTITLED_BRAKING = 3.5
_RED_PATIENCE_S, _LIGHT_KNOWN_S, _LIGHT_LOST_S = 4.0, 2.5, 8.0
_ROOM_M = 0.8


class Attentive:
    def __init__(self, pedestrian: Pedestrian) -> None:
        self._person, self._risky = pedestrian, bool(pedestrian.context.risky)
        self._traits = Traits.of(pedestrian.behaviour, pedestrian.seed, pedestrian.context)
        looking, perceiving, self._rng = np.random.default_rng([pedestrian.seed, 4]).spawn(3)
        self._eyes = Eyes(pedestrian.behaviour.focus_deg, looking)
        self._beliefs, self._checks = Beliefs(pedestrian.behaviour, perceiving), Checks()
        self._way: Way | None = None
        self._goal: Point | None = None
        self._stretch: Stretch | None = None
        self._crossing = False
        self._time_s = -1 / 3
        self._waited_s = self._line_m = 0.0
        self._light: tuple[float, str | None] = 0.0, None
        self._doubted: gaps.Threat | None = None

    def __call__(self, percept: Percept) -> Move:
        seconds, self._time_s = min(max(percept.time_s - self._time_s, 1e-3), _LONGEST_FRAME_S), percept.time_s
        way = self._plan(percept)
        place = way.local(*percept.camera.position[::2])
        stretch = next((each for each in way.stretches if each.far_m + 0.2 > place[0]), None)
        if stretch is not self._stretch:
            self._stretch, self._crossing, self._checks, self._doubted = stretch, False, Checks(), None
            self._waited_s, self._light = 0.0, (self._time_s, None)
        light = _light_for(way, stretch, percept) if stretch and stretch.marking != "zebra" else None
        self._attend(percept, seconds, light)
        if not stretch:
            velocity, yaw = self._leave(way, place, percept)
        else:
            self._crossing |= place[0] > stretch.near_m
            yaw = way.yaw + self._check(way, stretch, place, percept, seconds, light)
            self._crossing = self._crossing or self._steps_off(way, stretch, place, seconds, light)
            velocity = self._cross(way, stretch, place) if self._crossing else self._approach(stretch, place)
            velocity = _among_people(
                velocity, way, place, percept, None if self._crossing else stretch.near_m - place[0]
            )
        (x, z), now, most = way.in_world(*velocity), yaw_of(percept.camera.orientation), _HEAD_PER_S * seconds
        turn = wrapped(yaw - way.yaw) - wrapped(now - way.yaw)  # past the front, as a neck does
        head = from_angles(now + min(max(turn, -most), most), _PITCH)
        return Move((x, 0.0, z), head, self._eyes.gaze, self._beliefs.vehicles.keys())

    def _plan(self, percept: Percept) -> Way:
        """Without a goal, they come back over the road when they have crossed it."""
        here, goal = percept.camera.position[::2], percept.goal[::2] if percept.goal else None
        if not self._way or goal != self._goal or (not goal and math.dist(here, self._way.goal) < _GOAL_M):
            self._way, self._goal = plan(self._person.site, here, goal, self._rng.uniform(-1, 1)), goal
            self._line_m = 0.0
        return self._way

    def _attend(self, percept: Percept, seconds: float, light: Thing | None) -> None:
        """One fixation may be on purpose: at a vehicle that is in doubt, or at the light. The others roam."""
        self._beliefs.forget(self._time_s)
        doubted = self._beliefs.vehicles.get(self._doubted.instance) if self._doubted else None
        aim = doubted.at(self._time_s) if doubted else light.position if light and not self._crossing else None
        sought = self._eyes.seek(percept, aim) if aim else None
        attended = set(sought or ())
        for _ in range(max(1, round(seconds / _FIXATION_S) - (sought is not None))):
            attended |= self._eyes.roam(percept)
        vehicles = (thing for thing in percept.things if thing.instance in attended and thing.label in VEHICLES)
        self._beliefs.notice(self._time_s, percept.camera.position, vehicles)
        if light and light.instance in attended:
            self._light = self._time_s, light.state

    def _signal(self, light: Thing | None) -> str | None:
        """What they go by: "wait", "go", or None where there is no light, it cannot be seen, or they defy it."""
        age_s, state = self._time_s - self._light[0], self._light[1]
        if state == "green" and (age_s < _LIGHT_KNOWN_S or self._crossing):
            return "go"
        defiant = self._risky and self._waited_s > _RED_PATIENCE_S
        return "wait" if light and not (defiant or self._crossing or age_s > _LIGHT_LOST_S) else None

    def _sides(self, stretch: Stretch, along_m: float) -> list[int]:
        return stretch.sides(along_m, max(along_m, stretch.near_m) + self._traits.pace_m_s * _HORIZON_S[self._risky])

    def _check(
        self, way: Way, stretch: Stretch, place: Point, percept: Percept, seconds: float, light: Thing | None
    ) -> float:
        """Go on with checking the road, and return the head's angle from the way."""
        checks, signal, sides = self._checks, self._signal(light), self._sides(stretch, place[0])
        half_view = min(-percept.camera.lens.fov.left, percept.camera.lens.fov.right)
        angle = math.pi / 2 - min(half_view / 2, math.radians(25))  # the eyes do the rest
        facing = wrapped(yaw_of(percept.camera.orientation) - way.yaw)
        done = checks.side not in sides
        if checks.side and abs(checks.side * math.pi / 2 - facing) < 0.9 * half_view:
            enough_s = self._traits.looking_s * (0.4 if signal == "go" else 1)
            done |= checks.watched(self._time_s, seconds, uncertainty(percept), enough_s)
        far_off = math.hypot(stretch.near_m - place[0], place[1]) > _CHECKING_FROM_M and not self._crossing
        if far_off or signal == "wait" or (signal == "go" and self._risky):
            checks.turn(None, self._time_s)
        elif self._doubted:
            checks.turn(self._doubted.side, self._time_s)
        elif done:
            checks.turn(checks.stalest(sides), self._time_s)
        if far_off:
            return math.atan2(-place[1], stretch.near_m - place[0])
        return (checks.side or 0) * angle

    def _steps_off(self, way: Way, stretch: Stretch, place: Point, seconds: float, light: Thing | None) -> bool:
        """Also notes a vehicle that would allow it, but was seen too long ago to be sure of."""
        self._doubted, traits, along_m = None, self._traits, place[0]
        if stretch.near_m - along_m > _NEAR_KERB_M + 0.6 * min(self._waited_s, 2) or abs(place[1]) > 1.5:
            return False
        if self._time_s < self._person.wait_until_s:
            return False
        self._waited_s += seconds
        signal = self._signal(light)
        checked = (signal == "go" and self._risky) or self._checks.fresh(self._sides(stretch, along_m), self._time_s)
        if signal == "wait" or not checked:
            return False
        caution = max(traits.caution, _LEAST_CAUTION)
        caution -= max(caution - _PATIENT_CAUTION, 0) * min(self._waited_s / _PATIENCE_S, 1) ** 2
        trust = _ENTITLED_BRAKING if signal == "go" else _ZEBRA_BRAKING[self._risky] * (stretch.marking == "zebra")
        horizon_m = along_m + traits.pace_m_s * _HORIZON_S[self._risky]

        def forbids(threat: gaps.Threat) -> bool:
            heeded = threat.near_m < horizon_m and threat.braking >= trust
            return heeded and threat.forbids(along_m, traits.pace_m_s, caution)

        coming = gaps.threats(self._beliefs.vehicles, self._time_s, way, stretch, place)
        if any(map(forbids, coming)):
            return False
        doubted = (threat for threat in coming if forbids(threat.at_worst()))
        self._doubted = min(doubted, key=lambda threat: threat.due_s, default=None)
        return self._doubted is None

    def _approach(self, stretch: Stretch, place: Point) -> Point:
        return _toward(stretch.near_m - _KERB_M - place[0], self._line_m - place[1], self._traits.pace_m_s)

    def _cross(self, way: Way, stretch: Stretch, place: Point) -> Point:
        entitled = stretch.marking == "zebra" or self._signal(None) == "go"
        coming = gaps.threats(self._beliefs.vehicles, self._time_s, way, stretch, place)
        coming = [threat for threat in coming if threat.braking >= _ENTITLED_BRAKING * entitled]
        speed = gaps.speed_on_road(coming, place[0], self._traits.pace_m_s)
        soon = (each for each in coming if each.doubt and each.at_worst().forbids(place[0], self._traits.pace_m_s))
        self._doubted = min(soon, key=lambda threat: threat.due_s, default=None)
        if detour := gaps.around_standing(self._beliefs.vehicles, way, place):
            speed, self._line_m = min(speed, max(detour[0] - place[0], 0) / gaps.STOPPING_S), detour[1]
            return speed, _toward(0, self._line_m - place[1], self._traits.pace_m_s)[1]
        self._line_m = place[1]
        return speed, 0.0

    def _leave(self, way: Way, place: Point, percept: Percept) -> tuple[Point, float]:
        along, left = np.subtract(way.local(*way.goal), place).tolist()
        left *= not way.stretches or place[0] > way.stretches[-1].far_m + 0.4 or along < 0.5
        velocity = _among_people(_toward(along, left, self._traits.pace_m_s), way, place, percept, None)
        return velocity, way.yaw + math.atan2(left, along) * (math.hypot(along, left) > _GOAL_M)


def _toward(along_m: float, left_m: float, pace: float) -> Point:
    share = min(1 / gaps.STOPPING_S, pace / max(math.hypot(along_m, left_m), 1e-9))
    return along_m * share, left_m * share


def _light_for(way: Way, stretch: Stretch, percept: Percept) -> Thing | None:
    """The one at the far kerb that faces them. They know where it stands, but not what it shows."""
    for thing in percept.things:
        if thing.label == Label.TRAFFIC_LIGHT and thing.state:
            along, left = way.local(*thing.position[::2])
            facing = abs(wrapped(yaw_of(thing.orientation) - way.yaw)) > 0.8 * math.pi
            if facing and -1 < along - stretch.far_m < 4 and abs(left) < 6:
                return thing
    return None


def _among_people(velocity: Point, way: Way, place: Point, percept: Percept, kerb_m: float | None) -> Point:
    """Keep some room, and pass on the right. Nobody is pushed over a kerb that is `kerb_m` ahead."""
    forth, aside = velocity
    for thing in (thing for thing in percept.things if thing.label == Label.PERSON):
        along, left = way.local(*thing.position[::2])
        along, left = along - place[0], left - place[1]
        if 0.05 < (apart_m := math.hypot(along, left)) < 2 * _ROOM_M:
            push = max(1.5 * (1 - apart_m / _ROOM_M), 0) / apart_m
            in_the_way = velocity[0] > 0.3 and along > 0 and abs(left) < 0.5
            forth, aside = forth - along * push * (kerb_m is not None), aside - left * push
            aside += 0.4 * in_the_way * (1 if left < -0.1 else -1)
    forth = forth if kerb_m is None else min(forth, (kerb_m - _KERB_M) / gaps.STOPPING_S)
    return forth, min(max(aside, -max(abs(velocity[1]), 0.8)), max(abs(velocity[1]), 0.8))
