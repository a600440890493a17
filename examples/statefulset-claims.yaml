# Finds the claims that the StatefulSet `runner` left behind when it was scaled down. Their data goes with them.
# A claim stays while a pod mounts it, or the StatefulSet still wants its ordinal.
# Nothing records when a StatefulSet was scaled down, so a claim can go in the first run after that. The expression
# therefore spares ordinals 0 and 1, in case it is scaled to zero for a while.
rules:
  - name: scaled-down-claims
    resource: persistentvolumeclaims
    namespaces: [ci]
    when: object.metadata.name.matches("^cache-runner-([2-9]|[1-9][0-9]+)$") # TEMPLATE-STATEFULSET-ORDINAL
    ownerKinds: [None, StatefulSet] # under whenDeleted: Delete, the StatefulSet controls its claims
    after: 7d # since it was created
    deleteVolumes: true # for this rule only
    mode: plan # Write apply once the plan is right.
