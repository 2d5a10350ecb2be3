inducer: graph
options:
  neighbours: 320
  edges: 9
  weighting: linear
  min_size: 6
  spread: 0.53
  decay: 0.521
convert:
  name: hard
tuning:
  dev:
  - senseval2
  - semeval2007
  words: 60
  trials: 40
  seed: 0
  corpus: enwiki40m
  before: 0.0575
  score: 0.0802
  held_out:
    words: 103
    before: 0.0643
    after: 0.0546
    interval:
    - -0.0335
    - 0.0162
  ranges:
    inducer.neighbours: 50 to 500, logarithmic
    inducer.edges: 2 to 500, logarithmic
    inducer.weighting: top, log, linear
    inducer.min_size: 2 to 20, logarithmic
    inducer.spread: 0 to 1
    inducer.decay: 0 to 2
    convert: hard, as_given, threshold, top_n
    convert.share: 0.1 to 0.5
    convert.n: 2 to 3
