# @package _global_
# Neill 2002, section 7.1. His labels are not public, so CoarseWSD-20 stands in.
defaults:
  - override /inducer: sigil
  - override /dataset: coarsewsd20

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      inducer.k: 2,3,5,10
