# @package _global_
# Schütze 1998: each choice of features, with 2 and 10 clusters. CoarseWSD-20 stands in for his words.
defaults:
  - override /dataset: coarsewsd20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      inducer: schutze,schutze_frequency,schutze_frequency_terms,schutze_chi2,schutze_chi2_terms
      inducer.k: 2,10
