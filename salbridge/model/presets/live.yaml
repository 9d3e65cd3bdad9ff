# Small enough to answer within a display frame on one CPU core.
architecture:
  encoder: mobilenetv3_large_100.ra_in1k
  width: 288  # both sides are multiples of 32; the maps have a quarter of this size
  height: 224
  decoder_channels: 64
  context_channels: 16
  head_channels: 32
  dropout: 0.2
  samples: 20
training:
  epochs: 12
  batch_size: 8
  learning_rate: 3.0e-3
  encoder_learning_rate: 1.0e-3
  frozen_stages: 2  # the encoder's first stages cost most, and need to change least
  validation_share: 0.1
  least_sigma: 0.02  # of the width; sharper labels would fall between the map's pixels
  label_power: 1.25  # a squared error answers doubt with blur; labels raised to this power lean against that
