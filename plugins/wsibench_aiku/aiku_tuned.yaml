inducer: aiku
options:
  k: 3
  enrich: 2000
  window: 3
  top: 100
  route: scode
  dimensions: 10
convert:
  name: threshold
  share: 0.231
tuning:
  dev:
  - senseval2
  - semeval2007
  words: 60
  trials: 40
  seed: 0
  corpus: enwiki40m
  before: 0.0654
  score: 0.1447
  held_out:
    words: 103
    before: 0.0331
    after: 0.0459
    interval:
    - -0.0084
    - 0.0345
  ranges:
    inducer.k: 2 to 30, logarithmic
    inducer.enrich: 0, 2000, 20000
    inducer.window: 1, 2, 3
    inducer.top: 20, 100
    inducer.route: scode, plain
    inducer.dimensions: 10, 25, 50
    convert: as_given, hard, threshold, top_n
    convert.share: 0.1 to 0.5
    convert.n: 2 to 3
