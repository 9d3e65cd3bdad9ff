"""Reads head and gaze from OpenXR on a thread of its own, since a tracker is faster than the display."""

import ctypes
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import xr

from salbridge.bridge.geometry import rotate, vec3
from salbridge.bridge.messages import Gaze, Head
from salbridge.simulator.live.runtime import Session, pose_of
from salbridge.simulator.pacing import Beat

HEAD_HZ = 120
_POLL_S = 0.003
_UNSTAMPED_REPEAT_NS = 25_000_000  # a value that stays this long is sent again, so that a frozen tracker shows
_TRACKED = xr.SpaceLocationFlags.ORIENTATION_VALID_BIT | xr.SpaceLocationFlags.ORIENTATION_TRACKED_BIT


class _Eyes:
    def __init__(self, session: Session) -> None:
        instance, self._session = session.runtime.instance, session
        actions = xr.create_action_set(instance, xr.ActionSetCreateInfo("eyes", "Eyes"))
        self._action = xr.create_action(
            actions, xr.ActionCreateInfo("gaze", xr.ActionType.POSE_INPUT, localized_action_name="Gaze")
        )
        binding = xr.ActionSuggestedBinding(
            self._action, xr.string_to_path(instance, "/user/eyes_ext/input/gaze_ext/pose")
        )
        profile = xr.string_to_path(instance, "/interaction_profiles/ext/eye_gaze_interaction")
        xr.suggest_interaction_profile_bindings(
            instance, xr.InteractionProfileSuggestedBinding(profile, suggested_bindings=[binding])
        )
        xr.attach_session_action_sets(session.handle, xr.SessionActionSetsAttachInfo(action_sets=[actions]))
        self._space = xr.create_action_space(session.handle, xr.ActionSpaceCreateInfo(self._action))
        self._sync = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(actions)])
        self._state = xr.ActionStateGetInfo(self._action)
        self._stamp = xr.EyeGazeSampleTimeEXT()
        self._found = xr.SpaceLocation(next=self._stamp)
        self.present = session.runtime.claims_gaze  # some runtimes deny having the tracker that they have
        self._last, self._age_ns, self._closed = Gaze(time_ns=0), 0, Beat(HEAD_HZ)

    def _locate(self, time_ns: int) -> bool:
        self._stamp.time = self._found.location_flags = 0
        xr.raw_functions.xrLocateSpace(self._space, self._session.view, time_ns, ctypes.byref(self._found))
        return bool(self._found.location_flags & _TRACKED == _TRACKED)

    def poll(self, now_ns: int) -> Gaze | None:
        """A sample that has not been given yet. Without a tracker there are none, not even empty ones."""
        with suppress(xr.exception.SessionNotFocused):
            xr.sync_actions(self._session.handle, self._sync)
        tracked = xr.get_action_state_pose(self._session.handle, self._state).is_active and self._locate(now_ns)
        if tracked and 0 < self._stamp.time <= self._last.time_ns:
            return None
        if tracked and self._stamp.time:  # asked at its own time, the ray is relative to the head as it was then
            tracked = self._locate(self._stamp.time)
        if not tracked:
            sample = Gaze(time_ns=now_ns - self._age_ns)
            fresh = self.present and self._closed.due(now_ns)
        else:
            origin, turn = pose_of(self._found.pose)
            sample = Gaze(time_ns=self._stamp.time or now_ns, direction=vec3(rotate(turn, (0, 0, -1))), origin=origin)
            changed = sample.direction != self._last.direction or now_ns - self._last.time_ns > _UNSTAMPED_REPEAT_NS
            self.present, self._age_ns, fresh = True, now_ns - sample.time_ns, bool(self._stamp.time or changed)
        if not fresh or sample.time_ns <= self._last.time_ns:
            return None
        self._last = sample
        return sample


class Sampler:
    """Head poses are in the room, and gaze is in the head's frame."""

    def __init__(self, session: Session) -> None:
        self._session, self._eyes = session, _Eyes(session) if session.runtime.offers_gaze else None
        self._samples: deque[Head | Gaze] = deque()
        self._failure: Exception | None = None
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="salbridge sampler", daemon=True)
        self._thread.start()

    @property
    def has_tracker(self) -> bool:
        return self._eyes is not None and self._eyes.present

    def _run(self) -> None:
        heads = Beat(HEAD_HZ)
        while not self._closing:
            time.sleep(_POLL_S)  # on Windows, Event.wait would take 16 ms
            try:
                if self._session.running:
                    self._poll(self._session.runtime.now_ns(), heads)
            except Exception as error:  # for the render loop to raise
                if self._session.running:
                    self._failure = error
                    return

    def _poll(self, now_ns: int, heads: Beat) -> None:
        if heads.due(now_ns) and (head := self._session.head(now_ns)):
            self._samples.append(Head(time_ns=now_ns, position=head.position, orientation=head.orientation))
        if self._eyes and (gaze := self._eyes.poll(now_ns)):
            self._samples.append(gaze)

    def take(self) -> Iterator[Head | Gaze]:
        if self._failure:
            raise self._failure
        while self._samples:
            yield self._samples.popleft()

    def close(self) -> None:
        self._closing = True
        self._thread.join()
