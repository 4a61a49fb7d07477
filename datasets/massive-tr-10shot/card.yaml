format_version: 1
description: >-
  massive-tr with 10 training rows an intent, the size of most real bots, and its whole dev and test
  parts.
source: FitzGerald et al. (2022), MASSIVE, https://github.com/alexa/massive
license: CC BY 4.0, Amazon
written_by: crowd workers, who localised the English SLURP corpus (Bastianelli et al., 2020)
labelled_by: SLURP's annotators, and MASSIVE's crowd workers for the Turkish slots
part_of: massive-tr
shots: 10
fingerprint: 03973eeef7e870b54d86565b2b2ddbc4
