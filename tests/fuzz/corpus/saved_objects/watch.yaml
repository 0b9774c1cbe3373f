object:
  apiVersion: v1
  kind: Pod
  metadata:
    name: a
    namespace: team
  spec:
    containers:
    - name: main
type: ADDED
---
object:
  apiVersion: v1
  kind: Pod
  metadata:
    name: b
    namespace: team
  spec:
    containers:
    - name: main
type: ADDED
---
object:
  apiVersion: v1
  kind: Pod
  metadata:
    name: a
    namespace: team
  spec:
    containers:
    - name: main
type: DELETED
