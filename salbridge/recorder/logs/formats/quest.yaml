# The Quest Pro logs of EyeNavGS (Ding et al. 2025). docs/import.md explains each key.
name: Quest Pro log
time: {column: Timestamp, unit: ms}
eye_column: ViewIndex  # a row for the left eye (0), then one for the right (1)
head:
  axes: [right, up, back]
  position: [PositionX, PositionY, PositionZ]
  quaternion: [QuaternionX, QuaternionY, QuaternionZ, QuaternionW]
  scale: {table: scene_setting.csv, key: Scene_Name, column: Scale}
gaze:
  axes: [right, up, back]
  frame: world
  both:
    quaternion: [GazeQX, GazeQY, GazeQZ, GazeQW]
