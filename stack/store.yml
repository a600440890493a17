# The store has the only copy of what was deleted, so it outlives the stack, and so does the key that opens that copy.
Resources:
  Store:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      OwnershipControls:
        Rules:
          - ObjectOwnership: BucketOwnerEnforced
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      # The function's role may overwrite an object, but cannot touch the version that it replaced.
      VersioningConfiguration: { Status: Enabled }
      LifecycleConfiguration:
        # A rule with ExpirationInDays also removes its expired delete markers, and S3 refuses one that asks for both.
        Rules:
          - Id: archive
            Status: Enabled
            Prefix: archive/
            ExpirationInDays: ${setting:retentionDays}
            # However early a batch is overwritten, it lasts as long as it would have.
            NoncurrentVersionExpiration:
              NoncurrentDays: ${setting:retentionDays}
          - Id: undo
            Status: Enabled
            Prefix: undo/
            ExpirationInDays: ${setting:retentionDays}
            NoncurrentVersionExpiration:
              NoncurrentDays: ${setting:retentionDays}
          - Id: reports
            Status: Enabled
            Prefix: reports/
            ExpirationInDays: ${setting:retentionDays}
            NoncurrentVersionExpiration: { NoncurrentDays: 1 }
          - Id: runs
            Status: Enabled
            Prefix: runs/
            ExpirationInDays: 3
            NoncurrentVersionExpiration: { NoncurrentDays: 1 }
          # Only the old versions of the rest expire, which every run leaves. A status records which alerts were sent.
          - Id: status
            Status: Enabled
            Prefix: status/
            ExpiredObjectDeleteMarker: true
            NoncurrentVersionExpiration: { NoncurrentDays: 1 }
          - Id: damaged
            Status: Enabled
            Prefix: damaged/
            ExpiredObjectDeleteMarker: true
            NoncurrentVersionExpiration: { NoncurrentDays: 1 }
          - Id: fleet
            Status: Enabled
            Prefix: fleet.json
            ExpiredObjectDeleteMarker: true
            NoncurrentVersionExpiration: { NoncurrentDays: 1 }

  # Its default policy leaves it to IAM to say who may decrypt. The function's role may not.
  UndoKey:
    Type: AWS::KMS::Key
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Description: Encrypts the undo copies of ${self:custom.stack}
      EnableKeyRotation: true

  StorePolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Store
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: '*'
            Action: s3:* # a refusal has to cover every action; no grant has a wildcard
            Resource: [!GetAtt Store.Arn, !Sub '${Store.Arn}/*']
            Condition:
              Bool: { aws:SecureTransport: 'false' }
          - Sid: UndoOnlyUnderItsKey
            Effect: Deny
            Principal: '*'
            Action: s3:PutObject
            Resource: !Sub ${Store.Arn}/undo/*
            Condition:
              ArnNotEquals:
                s3:x-amz-server-side-encryption-aws-kms-key-id: !GetAtt UndoKey.Arn

Outputs:
  StoreUrl:
    Description: The --store of kubesweep status, history and restore
    Value: !Sub s3://${Store}
  UndoKeyArn:
    Description: KUBESWEEP_UNDO_KEY_ARN for the CLI. Whoever restores needs kms:Decrypt on it
    Value: !GetAtt UndoKey.Arn
