# Far side, after a junction, going straight, free view.
strips: [bicycles_from_left, from_left, from_right]  # from the near kerb to the far
junction: right
start_x_m: 2
goal_x_m: -3
traffic:
  from_left: {speed_kmh: [30, 45], headway_s: [12, 24], yield_share: 0.1}
  from_right: {speed_kmh: [35, 50], headway_s: [2.5, 9], yield_share: 0.1}
  cyclists: {speed_kmh: [13, 20], headway_s: [12, 28]}
