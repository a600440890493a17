# SNS encrypts a message with the publisher's rights.
Resources:
  ChatKeyPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: encrypt-chat
      Roles: [!Ref FunctionRole]
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Action: [kms:GenerateDataKey, kms:Decrypt]
            Resource: ${setting:chatKeyArn}
            Condition:
              StringEquals:
                kms:EncryptionContext:aws:sns:topicArn: ${setting:chatTopicArn}
