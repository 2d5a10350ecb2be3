inducer: sigil
options:
  k: 23
  stop_words: 0
  window: 5
  relevant: 500
  smoothing: 0.188
  context: 17
convert:
  name: threshold
  share: 0.429
tuning:
  dev:
  - senseval2
  - semeval2007
  words: 60
  trials: 40
  seed: 0
  corpus: enwiki40m
  before: 0.0627
  score: 0.0946
  held_out:
    words: 103
    before: 0.0575
    after: 0.0494
    interval:
    - -0.0312
    - 0.0136
  ranges:
    inducer.k: 2 to 30, logarithmic
    inducer.stop_words: 0, 30, 100, 300
    inducer.window: 3, 5, 15
    inducer.relevant: 500, 1500, 3000
    inducer.smoothing: 0.001 to 1, logarithmic
    inducer.context: 1 to 30, logarithmic
    convert: hard, as_given, threshold, top_n
    convert.share: 0.1 to 0.5
    convert.n: 2 to 3
