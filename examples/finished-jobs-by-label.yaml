# Finds the Jobs with one label, 15 minutes after they completed. Without `when` and `since`, the rule would take running
# Jobs too, 15 minutes after they were created.
rules:
  - name: finished-reports
    resource: jobs.batch
    labels: { app: report }
    when: has(object.status.completionTime)
    since: timestamp(object.status.completionTime)
    after: 15m
    mode: plan # Write apply once the plan is right.
