# Plain CloudFormation, for a StackSet or a single stack. A role is global: deploy it to one region of each account.
AWSTemplateFormatVersion: '2010-09-09'
Description: Lets kubesweep find the EKS clusters of this account, and invoke their relays. Rights inside a cluster come from its access entry.

Parameters:
  FunctionRoleArn:
    Type: String
    Description: The FunctionRoleArn output of the kubesweep stack
    AllowedPattern: arn:[a-z-]+:iam::\d{12}:role/[\w+=,.@/-]+
  RoleName:
    Type: String
    Description: The policy's clusters.roleName, and the kubesweep stack's memberRole
    Default: kubesweep
    AllowedPattern: '[\w+=,.@-]{1,64}'
  ExternalId:
    Type: String
    Description: Optional. The policy's clusters.externalId
    Default: ''
    AllowedPattern: ([\w+=,.@:/-]{2,1224})?
  OperatorRoleArn:
    Type: String
    Description: Optional. A role in the kubesweep stack's account that may also enter, to run the CLI on the fleet
    Default: ''
    AllowedPattern: (arn:[a-z-]+:iam::\d{12}:role/[\w+=,.@/-]+)?
  PermissionsBoundary:
    Type: String
    Description: Optional. A policy that bounds the role, by ARN or by name. A StackSet needs the name, since each account has its own ARN
    Default: ''
    AllowedPattern: ((arn:[a-z-]+:iam::(\d{12}|aws):policy/)?[\w+=,.@-][\w+=,.@/-]*)?

Conditions:
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, '']]
  BoundaryIsArn: !Equals [!Select [0, !Split [':', !Ref PermissionsBoundary]], arn]
  HasExternalId: !Not [!Equals [!Ref ExternalId, '']]
  HasOperator: !Not [!Equals [!Ref OperatorRoleArn, '']]

Resources:
  MemberRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Ref RoleName
      PermissionsBoundary: !If
        - HasBoundary
        - !If
          - BoundaryIsArn
          - !Ref PermissionsBoundary
          - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundary}
        - !Ref AWS::NoValue
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            # Named as the principal itself, a role would lose this trust when it is created again.
            Principal:
              AWS: !Sub
                - arn:${AWS::Partition}:iam::${Home}:root
                - Home: !Select [4, !Split [':', !Ref FunctionRoleArn]]
            Condition:
              ArnEquals:
                aws:PrincipalArn:
                  - !Ref FunctionRoleArn
                  - !If [HasOperator, !Ref OperatorRoleArn, !Ref AWS::NoValue]
              StringEquals: !If [HasExternalId, { sts:ExternalId: !Ref ExternalId }, !Ref AWS::NoValue]
          # A caller whose session has transitive tags or a source identity passes them on, and is refused without these.
          - Effect: Allow
            Action: [sts:TagSession, sts:SetSourceIdentity]
            Principal:
              AWS: !Sub
                - arn:${AWS::Partition}:iam::${Home}:root
                - Home: !Select [4, !Split [':', !Ref FunctionRoleArn]]
            Condition:
              ArnEquals:
                aws:PrincipalArn:
                  - !Ref FunctionRoleArn
                  - !If [HasOperator, !Ref OperatorRoleArn, !Ref AWS::NoValue]
      Policies:
        - PolicyName: find-clusters
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - Effect: Allow
                Action: eks:ListClusters
                Resource: '*'
              - Effect: Allow
                Action: eks:DescribeCluster
                Resource: !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:*:${AWS::AccountId}:function:kubesweep-relay-*

Outputs:
  RoleArn:
    Description: The principal of access entries in this account
    Value: !GetAtt MemberRole.Arn
