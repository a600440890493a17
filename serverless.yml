# docs/deploy.md explains this stack.
service: kubesweep
frameworkVersion: '4'
configValidationMode: error

plugins:
  - ./stack/plugin.js

# Set these with --param NAME=VALUE, or for good in a section named after the stage (prod).
# ${setting:NAME} is a parameter once it has been checked.
params:
  default:
    engine: lambda # or stepfunctions
    schedule: rate(15 minutes)
    memory: 1024
    timeout: 900
    concurrency: 50 # clusters at a time, under stepfunctions
    ssmPrefix: /kubesweep
    memberRole: kubesweep # the policy's clusters.roleName
    retentionDays: 30
    logRetentionDays: 30
    clusterMetrics: false
    shortTlsHello: false
    # Unset: email, silenceHours, kmsKeyArn, subnetIds, securityGroupIds, permissionsBoundary, chatTopicArn, chatKeyArn

provider:
  name: aws
  stage: prod
  region: ${env:AWS_REGION, env:AWS_DEFAULT_REGION, 'us-east-1'}
  runtime: nodejs24.x
  architecture: arm64
  memorySize: ${setting:memory}
  timeout: ${setting:timeout}
  logRetentionInDays: ${setting:logRetentionDays}
  versionFunctions: false
  vpc: ${setting:vpc, null}
  iam:
    role: !Sub ${FunctionRole.Arn}
  environment:
    KUBESWEEP_SSM_PREFIX: ${setting:ssmPrefix}
    KUBESWEEP_STORE: !Sub s3://${Store}
    KUBESWEEP_UNDO_KEY_ARN: !GetAtt UndoKey.Arn
    KUBESWEEP_TOPIC_ARN: !Ref Topic
    KUBESWEEP_CHAT_TOPIC_ARN: ${setting:chatTopicArn, null}
    KUBESWEEP_STACK: ${self:custom.stack}
    KUBESWEEP_CLUSTER_METRICS: ${setting:clusterMetrics}
    KUBESWEEP_IN_VPC: ${setting:inVpc}
    KUBESWEEP_SHORT_TLS_HELLO: ${setting:shortTlsHello}

functions:
  - sweep:
      handler: dist/sweep.handler
      description: Sweeps the fleet in one invocation
      # The next scheduled run is the retry.
      maximumRetryAttempts: 0
      maximumEventAge: 300
  - ${self:custom.engine.functions}

package:
  excludeDevDependencies: false
  patterns:
    - '!**'
    - dist/{sweep,discover,worker,summarize}.js
    - dist/chunks/**
    - dist/package.json
    - dist/THIRD-PARTY-NOTICES.txt

custom:
  stack: ${self:service}-${sls:stage}
  engine: ${file(stack/engines/${setting:engine}.yml)}
  dashboard: ${file(stack/dashboard.yml)}

resources:
  - Description: kubesweep, which removes what EKS clusters leave behind
  - ${file(stack/role.yml)}
  - ${file(stack/store.yml)}
  - ${file(stack/triggers.yml)}
  - ${file(stack/monitoring.yml)}
  - ${self:custom.engine.resources}
  - ${ifSet(email):stack/options/email.yml}
  - ${ifSet(chatTopicArn):stack/options/chat.yml}
  - ${ifSet(chatKeyArn):stack/options/chat-key.yml}
  - ${ifSet(kmsKeyArn):stack/options/key.yml}
  - ${ifSet(vpc):stack/options/vpc.yml}
