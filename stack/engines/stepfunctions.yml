# A Distributed Map gives each cluster an invocation of its own. `sweep` stays, for runs started by hand.
functions:
  discover:
    handler: dist/discover.handler
    description: Stores a run's policy and clusters
  worker:
    handler: dist/worker.handler
    description: Sweeps one cluster of a run
  summarize:
    handler: dist/summarize.handler
    description: Stores a run's report and sends its alert

definition: ${file(stack/state-machine.yml)}

target:
  Arn: !Ref StateMachine
  RoleArn: !GetAtt TriggerRole.Arn

resources:
  Resources:
    StateMachine:
      Type: AWS::StepFunctions::StateMachine
      Properties:
        # A fixed name lets its own role refer to it without a cycle.
        StateMachineName: ${self:custom.stack}
        RoleArn: !GetAtt StateMachineRole.Arn
        DefinitionString: !Sub ${json:custom.engine.definition}

    StateMachineRole:
      Type: AWS::IAM::Role
      Properties:
        PermissionsBoundary: ${setting:permissionsBoundary, null}
        AssumeRolePolicyDocument:
          Version: '2012-10-17'
          Statement:
            - Effect: Allow
              Principal: { Service: states.amazonaws.com }
              Action: sts:AssumeRole
        Policies:
          - PolicyName: run
            PolicyDocument:
              Version: '2012-10-17'
              Statement:
                - Sid: InvokeHandlers
                  Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource:
                    - !GetAtt DiscoverLambdaFunction.Arn
                    - !GetAtt WorkerLambdaFunction.Arn
                    - !GetAtt SummarizeLambdaFunction.Arn
                - Sid: ReadItems
                  Effect: Allow
                  Action: s3:GetObject
                  Resource: !Sub ${Store.Arn}/runs/*
                - Sid: StartChildren
                  Effect: Allow
                  Action: states:StartExecution
                  Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${self:custom.stack}
                - Sid: FollowChildren
                  Effect: Allow
                  Action: [states:DescribeExecution, states:StopExecution]
                  Resource:
                    - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.stack}:*
                    - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${self:custom.stack}/*

    TriggerRole:
      Type: AWS::IAM::Role
      Properties:
        PermissionsBoundary: ${setting:permissionsBoundary, null}
        AssumeRolePolicyDocument:
          Version: '2012-10-17'
          Statement:
            - Effect: Allow
              Principal: { Service: events.amazonaws.com }
              Action: sts:AssumeRole
        Policies:
          - PolicyName: start
            PolicyDocument:
              Version: '2012-10-17'
              Statement:
                - Effect: Allow
                  Action: states:StartExecution
                  Resource: !Ref StateMachine

  Outputs:
    StateMachineArn:
      Description: Takes the same events as the sweep function
      Value: !Ref StateMachine

crashes:
  - Id: crashes
    Expression: FILL(failed, 0) + FILL(timedOut, 0)
  - Id: failed
    ReturnData: false
    MetricStat:
      Metric:
        Namespace: AWS/States
        MetricName: ExecutionsFailed
        Dimensions: &machine [{ Name: StateMachineArn, Value: !Ref StateMachine }]
      Period: 1800
      Stat: Sum
  - Id: timedOut
    ReturnData: false
    MetricStat:
      Metric: { Namespace: AWS/States, MetricName: ExecutionsTimedOut, Dimensions: *machine }
      Period: 1800
      Stat: Sum

logs: >-
  SOURCE '/aws/lambda/${self:custom.stack}-discover'
  | SOURCE '/aws/lambda/${self:custom.stack}-worker'
  | SOURCE '/aws/lambda/${self:custom.stack}-summarize'
