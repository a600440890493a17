Resources:
  ChatPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: alert-chat
      Roles: [!Ref FunctionRole]
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Action: sns:Publish
            Resource: ${setting:chatTopicArn}
