%YAML 1.1
---
a: &x {b: [1, -2.5, true, ~, 'q', "\u00e9\n"], c: !!str 007}
d:
  <<: *x
  e: |
    text
? k
: - >-
    folded
...
---
{"j": 1e-7}
