# Far side, after a junction, turning left out of the street behind the participant, free view.
strips: [from_left, from_right, bicycles_from_right]  # from the near kerb to the far
junction: right
goal_x_m: -3
traffic:
  from_near_street: {speed_kmh: [25, 35], headway_s: [4, 10], yield_share: 0.3}
  from_left: {speed_kmh: [30, 45], headway_s: [12, 24], yield_share: 0.1}
  from_right: {speed_kmh: [30, 45], headway_s: [12, 24], yield_share: 0.1}
  cyclists: {speed_kmh: [13, 20], headway_s: [12, 28]}
