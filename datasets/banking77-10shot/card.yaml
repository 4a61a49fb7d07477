format_version: 1
description: >-
  An English control. BANKING77's standard draw of 10 training rows an intent, 770 in all, and its
  3,080 test rows, in lower case.
source: >-
  Casanueva et al. (2020), drawn as in https://github.com/jianguoz/Few-Shot-Intent-Detection
license: CC BY 4.0, PolyAI
written_by: people, as online banking queries that PolyAI collected
labelled_by: PolyAI
language: en
drawn_from: banking77
shots: 10
files:
  - path: train/seq.in
    split: train
    url: https://raw.githubusercontent.com/jianguoz/Few-Shot-Intent-Detection/fa9553312b1dba54b1be0aae2d30b13171f898e5/Datasets/BANKING77/train_10/seq.in
    sha256: 3b9f7eebee78ed65ccb37fbc94f1be381f59860c83a2f855c59836d2fdcc73b4
    companions:
      - path: train/label
        url: https://raw.githubusercontent.com/jianguoz/Few-Shot-Intent-Detection/fa9553312b1dba54b1be0aae2d30b13171f898e5/Datasets/BANKING77/train_10/label
        sha256: bbd4fc38a7bf95940f3d010453a7d3ed22641b0c211d76752f84c92421885b01
  - path: test/seq.in
    split: test
    url: https://raw.githubusercontent.com/jianguoz/Few-Shot-Intent-Detection/fa9553312b1dba54b1be0aae2d30b13171f898e5/Datasets/BANKING77/test/seq.in
    sha256: 0fee79ac6587b8842e7c6a2aeef90f336e91a1b4556524b6a43e4fcfdd9d49d4
    companions:
      - path: test/label
        url: https://raw.githubusercontent.com/jianguoz/Few-Shot-Intent-Detection/fa9553312b1dba54b1be0aae2d30b13171f898e5/Datasets/BANKING77/test/label
        sha256: 70ae5f494bf8ad54d9315333bf8bc69ebb52fd8604bb7a3c0cbd0487d8695c18
fingerprint: 795781268d0eb7cde0fa613e17d366e7
