# What SRanipal writes from Unity. docs/import.md explains each key.
name: Vive Pro Eye log
time: {column: time(100ns), unit: 100ns}
head:
  axes: [right, up, forward]  # where its +X, +Y and +Z point
  position: [helmet_pos_x, helmet_pos_y, helmet_pos_z]
  euler_deg: [helmet_rot_x, helmet_rot_y, helmet_rot_z]
gaze:
  axes: [left, up, forward]
  delay_ms: 50
  unit_m: 0.001
  bits: {origin: 1, direction: 2, pupil_mm: 4, openness: 8}
  left:
    valid: eye_valid_L
    direction: [gaze_direct_L.x, gaze_direct_L.y, gaze_direct_L.z]
    origin: [gaze_origin_L.x(mm), gaze_origin_L.y(mm), gaze_origin_L.z(mm)]
    openness: openness_L
    pupil_mm: pupil_diameter_L(mm)
  right:
    valid: eye_valid_R
    direction: [gaze_direct_R.x, gaze_direct_R.y, gaze_direct_R.z]
    origin: [gaze_origin_R.x(mm), gaze_origin_R.y(mm), gaze_origin_R.z(mm)]
    openness: openness_R
    pupil_mm: pupil_diameter_R(mm)
