# Near side, open road. A van that stands on the road hides the traffic.
strips: [parking, from_left, from_right, parking]  # from the near kerb to the far
blockers:
  - {x_m: -4.2, stands_on: road, kind: van}
start_x_m: -1.5
traffic:
  from_left: {speed_kmh: [35, 50], headway_s: [2.5, 9], yield_share: 0}
  from_right: {speed_kmh: [30, 45], headway_s: [12, 24], yield_share: 0}
