inducer: hdp
options:
  contexts: 2000
  sentences: 1
  positional_stop_words: true
  min_count: 6
  gamma: 0.0407
  alpha: 0.169
  eta: 1.56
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
  before: 0.1423
  score: 0.2432
  held_out:
    words: 103
    before: 0.0779
    after: 0.1637
    interval:
    - 0.01
    - 0.1612
  ranges:
    inducer.contexts: 300, 1000, 2000
    inducer.sentences: 0, 1
    inducer.positional_stop_words: False, True
    inducer.min_count: 5 to 40, logarithmic
    inducer.gamma: 0.01 to 1, logarithmic
    inducer.alpha: 0.05 to 2, logarithmic
    inducer.eta: 0.2 to 2, logarithmic
    convert: as_given, hard, threshold, top_n
    convert.share: 0.1 to 0.5
    convert.n: 2 to 3
