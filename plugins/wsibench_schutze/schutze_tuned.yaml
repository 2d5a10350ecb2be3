inducer: schutze
options:
  k: 4
  window: 25
  weighting: ppmi
  power: 0.5
  contexts: 200
  graded: false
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
  before: 0.1008
  score: 0.1738
  held_out:
    words: 103
    before: 0.0824
    after: 0.0881
    interval:
    - -0.007
    - 0.0201
  ranges:
    inducer.k: 2 to 30, logarithmic
    inducer.window: 2, 5, 10, 25
    inducer.weighting: count, log, ppmi
    inducer.power: 0, 0.5
    inducer.contexts: 200, 2000
    inducer.graded: False, True
    convert: as_given, hard, threshold, top_n
    convert.share: 0.1 to 0.5
    convert.n: 2 to 3
