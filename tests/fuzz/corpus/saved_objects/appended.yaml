apiVersion: v1
items:
- &a {kind: Pod, metadata: {name: a}}
- <<: *a
kind: List
apiVersion: v1
kind: Node
metadata:
  name: n
---
