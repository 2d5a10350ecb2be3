# @package _global_
# Başkaya et al. 2013: the three submissions to SemEval-2013.
defaults:
  - override /inducer: aiku
  - override /dataset: semeval2013

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      convert: default,a1000,r5-a1000
