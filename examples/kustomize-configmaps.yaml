# Finds the ConfigMaps that kustomize generated and has since replaced. Each has a hash at the end of its name.
# One stays while a pod or any workload's template names it. That includes old revisions, so `rollout undo` still works.
# kubesweep does not see references from custom resources. Leave out namespaces that have those, or mark their ConfigMaps.
rules:
  - name: hashed-configmaps
    resource: configmaps
    namespaces: [shop, checkout]
    when: object.metadata.name.matches("-[24-9bcdfghkmt]{10}$")
    after: 30d # since it was created
    mode: plan # Write apply once the plan is right.
