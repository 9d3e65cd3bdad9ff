# Near side, before a junction, going straight, free view.
strips: [from_left, from_right, parking]  # from the near kerb to the far
junction: right
goal_x_m: -1
traffic:
  from_left: {speed_kmh: [35, 50], headway_s: [2.5, 9], yield_share: 0.1}
  from_right: {speed_kmh: [30, 45], headway_s: [12, 24], yield_share: 0.1}
