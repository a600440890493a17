# Finds PersistentVolumes whose claim was deleted more than 30 days ago.
# With the reclaim policy Retain, only the object goes. The disk stays in your account, so note its id from the volume first:
# the archive holds it only with `archive.redact: false`.
rules:
  - name: released-volumes
    resource: persistentvolumes
    when: object.status.phase == "Released"
    since: timestamp(object.status.lastPhaseTransitionTime)
    after: 30d
    deleteVolumes: true # for this rule only
    mode: plan # Write apply once the plan is right.
