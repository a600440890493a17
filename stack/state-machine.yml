# Terraform reads this file too, and terraform/documents.tf must know each placeholder.
# Amazon States Language. The policy, the clusters and their results pass through S3: a state holds only 256 KiB.
Comment: Sweeps each cluster of the fleet in an invocation of its own
# A run keeps the policy that it started with, so it must not linger.
TimeoutSeconds: 21600
StartAt: Discover
States:
  # Where another run does this one's work, it gives no items, and the execution's output says why.
  Discover:
    Type: Task
    Resource: arn:${AWS::Partition}:states:::lambda:invoke
    Parameters:
      FunctionName: ${DiscoverLambdaFunction.Arn}
      Payload.$: $
    OutputPath: $.Payload
    TimeoutSeconds: 960
    # Only Lambda's own faults. For a handler's, the next scheduled run is the retry.
    Retry: &retry
      - ErrorEquals:
          - Lambda.AWSLambdaException
          - Lambda.ClientExecutionTimeoutException
          - Lambda.SdkClientException
          - Lambda.ServiceException
          - Lambda.TooManyRequestsException
        IntervalSeconds: 2
        BackoffRate: 2
        MaxAttempts: 6
        JitterStrategy: FULL
    Next: Sweep

  Sweep:
    Type: Map
    ItemReader:
      Resource: arn:${AWS::Partition}:states:::s3:getObject
      ReaderConfig: { InputType: JSON }
      Parameters:
        Bucket.$: $.bucket
        Key.$: $.itemsKey
    MaxConcurrency: ${setting:concurrency}
    # For the errors that no Catch can take. By default one failed item stops the rest. A count, since moto cannot parse a percentage.
    ToleratedFailureCount: 1000000
    ItemProcessor:
      # An Express child would be stopped after five minutes.
      ProcessorConfig: { Mode: DISTRIBUTED, ExecutionType: STANDARD }
      StartAt: Worker
      # Either way an item ends as {}: the Map collects all outputs in one state.
      States:
        Worker:
          Type: Task
          Resource: arn:${AWS::Partition}:states:::lambda:invoke
          Parameters:
            FunctionName: ${WorkerLambdaFunction.Arn}
            Payload.$: $
          ResultSelector: {}
          TimeoutSeconds: 960
          Retry: *retry
          Catch:
            - ErrorEquals: [States.ALL]
              Next: NoResult
          End: true
        NoResult:
          Type: Pass
          Comment: Summarize reports a cluster with no result as failed
          Result: {}
          End: true
    ResultPath: $.swept
    Catch:
      - ErrorEquals: [States.ALL]
        ResultPath: $.error
        Next: Summarize
    Next: Summarize

  Summarize:
    Type: Task
    Resource: arn:${AWS::Partition}:states:::lambda:invoke
    Parameters:
      FunctionName: ${SummarizeLambdaFunction.Arn}
      # With `error`, if the Map failed.
      Payload.$: $
    OutputPath: $.Payload
    TimeoutSeconds: 960
    Retry: *retry
    End: true
