apiVersion: v2
name: rung
description: A server for game leaderboards and delayed tasks
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.25.0-0"
