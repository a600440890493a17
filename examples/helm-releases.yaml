# Finds the old records of Helm releases. Each release keeps its ten newest, the one that is deployed, and the one that
# `helm rollback` needs.
# No Secret's data is read. The right to list Secrets would still allow that: name the namespaces, and `kubesweep rbac`
# grants it only there.
helm:
  namespaces: [shop, checkout]
  after: 30d # since the next revision was created
  keep: 10
  mode: plan # Take this out once the plan is right.
