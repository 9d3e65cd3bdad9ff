# Near side, open road, free view. There is a zebra crossing, at which about half of the drivers stop.
strips: [from_left, from_right, parking]  # from the near kerb to the far
crossing: zebra
start_x_m: 1.5
goal_x_m: -1
traffic:
  from_left: {speed_kmh: [30, 50], headway_s: [2.5, 7], yield_share: 0.55}
  from_right: {speed_kmh: [30, 50], headway_s: [4, 12], yield_share: 0.55}
