# Terraform reads this file too, and terraform/documents.tf must know each placeholder.
start: -P1D
widgets:
  - type: alarm
    width: 24
    height: 2
    properties:
      title: Alarms
      alarms:
        - arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:${self:custom.stack}-run-errors
        - arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:${self:custom.stack}-failed-clusters
        - arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:${self:custom.stack}-crashes
        - arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:${self:custom.stack}-silence

  - &graph
    type: metric
    width: 8
    height: 6
    properties:
      title: Clusters
      region: ${AWS::Region}
      stat: Maximum
      period: 900
      metrics:
        - [kubesweep, Clusters, service, '${self:custom.stack}']
        - [kubesweep, FailedClusters, service, '${self:custom.stack}', { color: '#d62728' }]
        - [kubesweep, UnfinishedClusters, service, '${self:custom.stack}']

  - <<: *graph
    properties:
      title: Runs
      region: ${AWS::Region}
      stat: Sum
      period: 3600
      metrics:
        - [kubesweep, Sweeps, service, '${self:custom.stack}']
        - [kubesweep, Overlaps, service, '${self:custom.stack}']
        - [kubesweep, RunErrors, service, '${self:custom.stack}', { color: '#d62728' }]

  - <<: *graph
    properties:
      title: Longest run
      region: ${AWS::Region}
      stat: Maximum
      period: 900
      metrics:
        - [kubesweep, Duration, service, '${self:custom.stack}']

  # Searches, since a series of Changes exists only once it has been above zero.
  - <<: *graph
    properties:
      title: Applied
      region: ${AWS::Region}
      stacked: true
      metrics:
        - - id: applied
            expression: SEARCH('{kubesweep,Outcome,Policy,service} MetricName="Changes" service="${self:custom.stack}" Outcome="applied"', 'Sum', 3600)

  # Each run counts these again, so a sum would mislead.
  - <<: *graph
    properties:
      title: Planned or deferred, in one run
      region: ${AWS::Region}
      metrics:
        - - id: waiting
            expression: SEARCH('{kubesweep,Outcome,Policy,service} MetricName="Changes" service="${self:custom.stack}" (Outcome="planned" OR Outcome="deferred")', 'Maximum', 900)

  - <<: *graph
    properties:
      title: Blocked or failed, in one run
      region: ${AWS::Region}
      metrics:
        - - id: stuck
            expression: SEARCH('{kubesweep,Outcome,Policy,service} MetricName="Changes" service="${self:custom.stack}" (Outcome="blocked" OR Outcome="failed")', 'Maximum', 900)

  - type: log
    width: 24
    height: 8
    properties:
      title: Errors and warnings
      region: ${AWS::Region}
      view: table
      query: >-
        ${self:custom.engine.logs}
        | filter level in ["ERROR", "WARN"]
        | fields @timestamp, level, cluster, message, hint
        | sort @timestamp desc
        | limit 100
