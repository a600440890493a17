# Finds Kyverno's ephemeral reports that its reports controller never consumed. They should last only seconds, and pile up
# while it is down or behind. The rules have only labels, so only metadata is read.
limits:
  maxChanges: 20000

rules:
  - name: ephemeral-reports
    resource: ephemeralreports.reports.kyverno.io
    labels: { app.kubernetes.io/managed-by: kyverno }
    after: 1d
    unchecked: ["*"] # They own nothing, so kubesweep needs no right to list every other kind.
    mode: plan # Write apply once the plan is right.
  - name: cluster-ephemeral-reports
    resource: clusterephemeralreports.reports.kyverno.io
    labels: { app.kubernetes.io/managed-by: kyverno }
    after: 1d
    unchecked: ["*"]
    mode: plan
