apiVersion: v2
name: farrier
description: Detects faults on NVIDIA, AMD and Intel GPU nodes, repairs them, and explains each decision
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
