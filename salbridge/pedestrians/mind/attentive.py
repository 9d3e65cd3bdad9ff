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
from salbridge.pedestrians.mind.feet import STOPPING_S, among_people, toward
from salbridge.pedestrians.mind.way import Point, Stretch, Way, plan
from salbridge.pedestrians.policy import Move, Pedestrian, Percept

_EDGE_M, _KERB_M, _NEAR_KERB_M, _CHECKING_FROM_M, _GOAL_M = 0.15, 0.45, 0.9, 5.0, 0.4
_FIXATION_S, _LONGEST_FRAME_S = 0.17, 0.5
_HEAD_PER_S, _PITCH = math.radians(240), -0.05
_PATIENCE_S, _LEAST_CAUTION, _PATIENT_CAUTION = 30.0, 0.6, 1.1
_HORIZON_S = {False: 6.0, True: 3.0}  # by `risky`: lanes that are further off are left until one gets there
_ZEBRA_BRAKING = {False: 1.0, True: 2.0}  # the m/s² that a driver is trusted with
_ENTITLED_BRAKING = 3.5
_PEERING_S = 6.0  # after this long they make do with the view that others leave them
_RED_PATIENCE_S, _LIGHT_KNOWN_S, _LIGHT_LOST_S = 4.0, 2.5, 8.0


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
        self._waited_s = 0.0
        self._light: tuple[float, str | None] = 0.0, None
        self._doubted: gaps.Threat | None = None

    def __call__(self, percept: Percept) -> Move:
        seconds, self._time_s = min(max(percept.time_s - self._time_s, 1e-3), _LONGEST_FRAME_S), percept.time_s
        way = self._plan(percept)
        place = way.local(*percept.camera.position[::2])
        ahead = way.stretches[way.stretches.index(self._stretch) :] if self._stretch else ()
        stretch = next((each for each in ahead if each.far_m + 0.1 > place[0]), None)
        if stretch is not self._stretch:
            self._come_to(stretch)
        light = _light_for(way, stretch, percept) if stretch and stretch.marking != "zebra" else None
        self._attend(way, percept, seconds, light)
        if not stretch:
            velocity, yaw = self._leave(way, place, percept)
        else:
            self._crossing |= place[0] > stretch.near_m
            yaw = way.yaw + self._check(way, stretch, place, percept, seconds, light)
            self._crossing = self._crossing or self._steps_off(way, stretch, place, seconds, light)
            kerb_m = None if self._crossing else self._spot_m(stretch) - place[0]
            if (
                kerb_m is not None
                and way.entry_m < stretch.near_m
                and stretch is way.stretches[0]
                and abs(place[1]) > 0.6
            ):
                kerb_m = way.entry_m - _KERB_M - place[0]
            velocity = (
                self._cross(way, stretch, place) if kerb_m is None else toward(kerb_m, -place[1], self._traits.pace_m_s)
            )
            velocity = among_people(velocity, way, place, percept.things, kerb_m)
        (x, z), now, most = way.in_world(*velocity), yaw_of(percept.camera.orientation), _HEAD_PER_S * seconds
        turn = wrapped(yaw - way.yaw) - wrapped(now - way.yaw)  # past the front, as a neck does
        head = from_angles(now + min(max(turn, -most), most), _PITCH)
        return Move((x, 0.0, z), head, self._eyes.gaze, self._beliefs.vehicles.keys())

    def _plan(self, percept: Percept) -> Way:
        """Without a goal, they come back over the road when they have crossed it."""
        here, goal = percept.camera.position[::2], percept.goal[::2] if percept.goal else None
        if not self._way or goal != self._goal or (not goal and math.dist(here, self._way.goal) < _GOAL_M):
            self._way, self._goal = plan(self._person.site, here, goal, self._rng.uniform(-1, 1)), goal
            self._come_to(next(iter(self._way.stretches), None))
        return self._way

    def _come_to(self, stretch: Stretch | None) -> None:
        self._stretch, self._crossing, self._checks, self._doubted = stretch, False, Checks(), None
        self._waited_s, self._light = 0.0, (self._time_s, None)

    def _attend(self, way: Way, percept: Percept, seconds: float, light: Thing | None) -> None:
        """One fixation may be on purpose: at the light, or at a known vehicle that is in doubt. The others roam."""
        self._beliefs.forget(self._time_s)
        doubted = self._beliefs.vehicles.get(self._doubted.instance) if self._doubted else None
        stale = self._beliefs.stalest_near(self._time_s, percept.camera.position)
        aims = [belief.at(self._time_s) for belief in (doubted, stale) if belief]
        aims = [light.position, *aims] if light and not self._crossing else aims
        sought = next((found for aim in aims if (found := self._eyes.seek(percept, aim)) is not None), None)
        attended, side = set(sought or ()), self._checks.side
        for _ in range(max(1, round(seconds / _FIXATION_S) - (sought is not None))):
            attended |= self._eyes.roam(percept, way.yaw + side * math.pi / 2 if side else None)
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
        """A lane that they are about to leave needs no more looks."""
        reach_m = max(along_m, stretch.near_m) + self._traits.pace_m_s * _HORIZON_S[self._risky]
        return stretch.sides(along_m + 1.5 * self._crossing, reach_m)

    def _check(
        self, way: Way, stretch: Stretch, place: Point, percept: Percept, seconds: float, light: Thing | None
    ) -> float:
        """Go on with checking the road, and return the head's angle from the way."""
        checks, signal, sides = self._checks, self._signal(light), self._sides(stretch, place[0])
        half_view = min(-percept.camera.lens.fov.left, percept.camera.lens.fov.right)
        angle = math.pi / 2 - min(half_view / 2, math.radians(25))  # the eyes do the rest
        facing = wrapped(yaw_of(percept.camera.orientation) - way.yaw)
        done, checks.watching = checks.side not in sides, None
        screened = self._peers(stretch) and place[0] < self._spot_m(stretch) - 0.1 and self._waited_s < _PEERING_S
        if checks.side and not screened and abs(checks.side * math.pi / 2 - facing) < 0.9 * half_view:
            enough_s = self._traits.looking_s * (1.5 if self._crossing else 0.4 if signal == "go" else 1)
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
        sides = self._sides(stretch, along_m)
        checked = (signal == "go" and self._risky) or self._checks.fresh(sides, self._time_s)
        checked &= self._risky or self._checks.watching in sides[:1]  # left, right, and left again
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

    def _peers(self, stretch: Stretch) -> bool:
        """The careful go to the very edge to look past a van."""
        return stretch.screened and not self._risky

    def _spot_m(self, stretch: Stretch) -> float:
        return stretch.near_m - (_EDGE_M if self._peers(stretch) else _KERB_M)

    def _cross(self, way: Way, stretch: Stretch, place: Point) -> Point:
        entitled = stretch.marking == "zebra" or self._signal(None) == "go"
        coming = gaps.threats(self._beliefs.vehicles, self._time_s, way, stretch, place)
        coming = [threat for threat in coming if threat.braking >= _ENTITLED_BRAKING * entitled]
        speed = gaps.speed_on_road(coming, place[0], self._traits.pace_m_s)
        soon = (each for each in coming if each.doubt and each.at_worst().forbids(place[0], self._traits.pace_m_s))
        self._doubted = min(soon, key=lambda threat: threat.due_s, default=None)
        if detour := gaps.around_standing(self._beliefs.vehicles, way, place):
            aside = toward(0, detour[1] - place[1], self._traits.pace_m_s)[1]
            return min(speed, max(detour[0] - place[0], 0) / STOPPING_S), aside
        narrows = way.clear_m > stretch.far_m and stretch is way.stretches[-1] and stretch.far_m - place[0] < 3
        return speed, toward(0, -place[1], self._traits.pace_m_s)[1] * narrows

    def _leave(self, way: Way, place: Point, percept: Percept) -> tuple[Point, float]:
        along, left = np.subtract(way.local(*way.goal), place).tolist()
        if way.stretches and place[0] < way.clear_m + 0.4 < place[0] + along:  # their line leads between the parked
            along, left = min(along, 1.5), -place[1] * (way.clear_m > way.stretches[-1].far_m)
        velocity = among_people(toward(along, left, self._traits.pace_m_s), way, place, percept.things, None)
        return velocity, way.yaw + math.atan2(left, along) * (math.hypot(along, left) > _GOAL_M)


def _light_for(way: Way, stretch: Stretch, percept: Percept) -> Thing | None:
    """The one at the far kerb that faces them. They know where it stands, but not what it shows."""
    for thing in percept.things:
        if thing.label == Label.TRAFFIC_LIGHT and thing.state:
            along, left = way.local(*thing.position[::2])
            facing = abs(wrapped(yaw_of(thing.orientation) - way.yaw)) > 0.8 * math.pi
            if facing and -1 < along - stretch.far_m < 4 and abs(left) < 6:
                return thing
    return None
