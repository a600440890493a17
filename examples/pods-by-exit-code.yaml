# Finds failed pods whose containers were all stopped by SIGTERM (143) or ended well, six hours after the pod stopped being
# Ready. A pod with any other exit code stays, so that someone can look at it.
rules:
  - name: terminated-pods
    resource: pods
    when: |
      object.status.phase == "Failed" &&
      has(object.status.containerStatuses) &&
      object.status.containerStatuses.all(c, has(c.state.terminated) && c.state.terminated.exitCode in [0, 143])
    since: timestamp(object.status.conditions.filter(c, c.type == "Ready")[0].lastTransitionTime)
    after: 6h
    mode: plan # Write apply once the plan is right.
