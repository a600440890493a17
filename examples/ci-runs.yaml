# Finds the finished runs of Argo Workflows and Tekton in the CI namespaces. Their pods, and so their logs, go with them.
# However rarely a pipeline runs, it keeps the last three runs that succeeded and the last three that failed.
pipelines:
  namespaces: [ci, "ci-*"]
  succeededAfter: 3d
  failedAfter: 14d
  keep: 3
  mode: plan # Take this out once the plan is right.
