# The one role of all handlers. Its rights inside a cluster come from an access entry and `kubesweep rbac`.
Resources:
  FunctionRole:
    Type: AWS::IAM::Role
    Properties:
      # Role names are global, hence the region. No path, since aws-auth cannot match one.
      RoleName: !Sub ${self:custom.stack}-${AWS::Region}-function
      PermissionsBoundary: ${setting:permissionsBoundary, null}
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole
      Policies:
        - PolicyName: sweep
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Sid: WriteLogs
                Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws/lambda/${self:custom.stack}-*
              - Sid: ReadPolicy
                Effect: Allow
                Action: ssm:GetParametersByPath
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${setting:ssmPrefix}
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${setting:ssmPrefix}/*
              - Sid: ReadOneParameter # `paused`, and the version of a SecureString that a run began with
                Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${setting:ssmPrefix}/*
              - Sid: FindFleet
                Effect: Allow
                Action:
                  - eks:ListClusters
                  - organizations:ListAccounts
                  - organizations:ListAccountsForParent
                  - organizations:ListOrganizationalUnitsForParent
                Resource: '*'
              - Sid: DescribeClusters
                Effect: Allow
                Action: eks:DescribeCluster
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
              - Sid: InvokeRelays
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:kubesweep-relay-*
              - Sid: EnterMemberAccounts
                Effect: Allow
                Action: sts:AssumeRole
                Resource: !Sub arn:${AWS::Partition}:iam::*:role/${setting:memberRole}
              - Sid: UseStore
                Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${Store.Arn}/*
              - Sid: SealUndoCopies
                Effect: Allow
                Action: kms:GenerateDataKey
                Resource: !GetAtt UndoKey.Arn
              - Sid: NeverReadUndoCopies
                Effect: Deny
                Action: s3:GetObject
                Resource: !Sub ${Store.Arn}/undo/*
              - Sid: ListStore # without it, a missing key reads as 403
                Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Store.Arn
              - Sid: Alert
                Effect: Allow
                Action: sns:Publish
                Resource: !Ref Topic

Outputs:
  FunctionRoleArn:
    Description: The principal of access entries in this account, and the role that member roles trust
    Value: !GetAtt FunctionRole.Arn
  SsmPrefix:
    Description: Where the policy is read from
    Value: ${setting:ssmPrefix}
