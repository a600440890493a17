# The one role of all handlers. Its rights inside a cluster come from an access entry and `kubesweep rbac`.
locals {
  trust = {
    for service in ["lambda", "states", "events"] : service => jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Effect = "Allow", Principal = { Service = "${service}.amazonaws.com" }, Action = "sts:AssumeRole" }]
    })
  }

  parameters = "${local.arn.ssm}:parameter${local.ssm_prefix}"

  sweep_rights = [
    {
      Sid      = "WriteLogs"
      Effect   = "Allow"
      Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
      Resource = "${local.arn.logs}:log-group:/aws/lambda/${local.stack}-*"
    },
    {
      Sid      = "ReadPolicy"
      Effect   = "Allow"
      Action   = "ssm:GetParametersByPath"
      Resource = [local.parameters, "${local.parameters}/*"]
    },
    {
      Sid      = "ReadOneParameter" # `paused`, and the version of a SecureString that a run began with
      Effect   = "Allow"
      Action   = "ssm:GetParameter"
      Resource = "${local.parameters}/*"
    },
    {
      Sid    = "FindFleet"
      Effect = "Allow"
      Action = [
        "eks:ListClusters",
        "organizations:ListAccounts",
        "organizations:ListAccountsForParent",
        "organizations:ListOrganizationalUnitsForParent",
      ]
      Resource = "*"
    },
    {
      Sid      = "DescribeClusters"
      Effect   = "Allow"
      Action   = "eks:DescribeCluster"
      Resource = "arn:${local.partition}:eks:*:${local.account}:cluster/*"
    },
    {
      Sid      = "InvokeRelays"
      Effect   = "Allow"
      Action   = "lambda:InvokeFunction"
      Resource = "arn:${local.partition}:lambda:*:${local.account}:function:kubesweep-relay-*"
    },
    {
      Sid      = "EnterMemberAccounts"
      Effect   = "Allow"
      Action   = "sts:AssumeRole"
      Resource = "arn:${local.partition}:iam::*:role/${var.member_role}"
    },
    {
      Sid      = "UseStore"
      Effect   = "Allow"
      Action   = ["s3:GetObject", "s3:PutObject"]
      Resource = "${module.store.arn}/*"
    },
    {
      Sid      = "SealUndoCopies"
      Effect   = "Allow"
      Action   = "kms:GenerateDataKey"
      Resource = module.store.undo_key_arn
    },
    {
      Sid      = "NeverReadUndoCopies"
      Effect   = "Deny"
      Action   = "s3:GetObject"
      Resource = "${module.store.arn}/undo/*"
    },
    {
      Sid      = "ListStore" # without it, a missing key reads as 403
      Effect   = "Allow"
      Action   = "s3:ListBucket"
      Resource = module.store.arn
    },
    {
      Sid      = "Alert"
      Effect   = "Allow"
      Action   = "sns:Publish"
      Resource = compact([aws_sns_topic.alerts.arn, var.chat_topic_arn])
    },
  ]

  # For SecureString parameters under a customer managed key. The AWS managed key needs no grant.
  key_rights = [{
    Effect    = "Allow"
    Action    = "kms:Decrypt"
    Resource  = var.kms_key_arn
    Condition = { StringLike = { "kms:EncryptionContext:PARAMETER_ARN" = "${local.parameters}/*" } }
  }]

  # SNS encrypts a message with the publisher's rights.
  chat_key_rights = [{
    Effect    = "Allow"
    Action    = ["kms:GenerateDataKey", "kms:Decrypt"]
    Resource  = var.chat_key_arn
    Condition = { StringEquals = { "kms:EncryptionContext:aws:sns:topicArn" = var.chat_topic_arn } }
  }]

  networking = [
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
  ]
  vpc_rights = [
    { Effect = "Allow", Action = local.networking, Resource = "*" },
    # These rights are for the Lambda service, not for the function's code.
    {
      Effect    = "Deny"
      Action    = local.networking
      Resource  = "*"
      Condition = { ArnLike = { "lambda:SourceFunctionArn" = "${local.arn.lambda}:function:${local.stack}-*" } }
    },
  ]
}

resource "aws_iam_role" "function" {
  # Role names are global, hence the region. No path, since aws-auth cannot match one.
  name                 = "${local.stack}-${local.region}-function"
  assume_role_policy   = local.trust.lambda
  permissions_boundary = var.permissions_boundary
}

# One policy and no `count`, so that the key and the chat topic may be made in the same apply.
resource "aws_iam_role_policy" "function" {
  name = "sweep"
  role = aws_iam_role.function.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      local.sweep_rights,
      [for statement in local.key_rights : statement if var.kms_key_arn != null],
      [for statement in local.chat_key_rights : statement if var.chat_key_arn != null],
      [for statement in local.vpc_rights : statement if local.in_vpc],
    )
  })
}
