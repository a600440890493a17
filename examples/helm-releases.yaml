# Finds the records of Helm releases that were superseded, and were made more than 90 days ago.
# `helm rollback` cannot go to a revision whose record is gone, and that can be the previous one.
# The rule has only labels, so no Secret's data is read. The right to list Secrets would still allow that:
# name the namespaces, and `kubesweep rbac` grants it only there.
rules:
  - name: superseded-helm-releases
    resource: secrets
    namespaces: [shop, checkout]
    labels: { owner: helm, status: superseded }
    after: 90d
    mode: plan # Write apply once the plan is right.
