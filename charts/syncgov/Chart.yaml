apiVersion: v2
name: syncgov
description: Keeps GitOps on Kubernetes from hanging, fighting and looping
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [argocd, gitops, hpa, admission-webhook]
annotations:
  artifacthub.io/license: Apache-2.0
