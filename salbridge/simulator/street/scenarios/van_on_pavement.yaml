# Near side, open road. A van that stands on the pavement hides the traffic.
strips: [from_left, from_right, bicycles_from_right, parking]  # from the near kerb to the far
blockers:
  - {x_m: -4.2, stands_on: pavement, kind: van}
start_x_m: 1.5
goal_x_m: -2
traffic:
  from_left: {speed_kmh: [35, 50], headway_s: [2.5, 9], yield_share: 0}
  from_right: {speed_kmh: [30, 45], headway_s: [12, 24], yield_share: 0}
  cyclists: {speed_kmh: [13, 20], headway_s: [12, 28]}
