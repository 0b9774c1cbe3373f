apiVersion: v2
name: runlens
description: Says what runs where on Kubernetes, Kueue and Nomad, and why a run waits or failed. Read-only.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
